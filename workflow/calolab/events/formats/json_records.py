"""JSON: a list with a record for each event, which is the whole file or one of its keys."""

import codecs
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import batched
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import awkward as ak
import ijson

from calolab.events.formats.named_arrays import FormatError, NamedArrays


def records(path: Path, key: str | None) -> Iterator[Any]:
    with codecs.EncodedFile(path.open("rb"), "utf-8", "utf-8-sig") as file:
        # Only `read`: ijson would prefer `readinto`, which goes round the codec.
        stream = SimpleNamespace(read=file.read)
        yield from ijson.items(stream, f"{key}.item" if key else "item", use_float=True)


class Records(NamedArrays):
    def __init__(self, path: Path, key: str | None) -> None:
        self.path, self.key = path, key
        if not isinstance(first := next(records(path, key), None), dict):
            raise FormatError("it is no list of events; name the key that holds one in layout.tree")
        self.names = list(first)

    @cached_property
    def count(self) -> int:
        return sum(1 for _ in records(self.path, self.key))

    def length(self, name: str) -> int:
        return self.count

    def blocks(self, names: Collection[str], size: int) -> Iterator[dict[str, Any]]:
        for some in batched(records(self.path, self.key), size, strict=False):
            yield {name: ak.from_iter(record.get(name) for record in some) for name in names}


def open_json(path: Path, chosen: str | None) -> nullcontext[Records]:
    return nullcontext(Records(path, chosen))
