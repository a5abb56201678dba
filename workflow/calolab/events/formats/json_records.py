"""JSON: a list with a record for each event, which is the whole file or one of its keys."""

import codecs
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import batched
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import awkward as ak
import ijson

from calolab.events.formats.named_arrays import FormatError, NamedArrays, NoEventsError, choose_tree


@contextmanager
def _stream(path: Path) -> Iterator[Any]:
    with codecs.EncodedFile(path.open("rb"), "utf-8", "utf-8-sig") as file:
        yield SimpleNamespace(read=file.read)  # ijson would prefer `readinto`, round the codec


def records(path: Path, key: str | None) -> Iterator[Any]:
    with _stream(path) as stream:
        yield from ijson.items(stream, f"{key}.item" if key else "item", use_float=True)


def lists_in(path: Path) -> Iterator[str]:
    """The top-level keys that hold a list, or "" if the file is one."""
    with _stream(path) as stream:
        for place, event, _ in ijson.parse(stream):
            if event == "start_array" and "." not in place:
                yield place
                if not place:
                    return


class Records(NamedArrays):
    def __init__(self, path: Path, key: str | None) -> None:
        self.path, self.key = path, key
        if (first := next(records(path, key), None)) is None:
            raise NoEventsError(f"{path}: it holds no events")
        if not isinstance(first, dict):
            raise FormatError(f"{key or 'it'} is no list of events")
        self.names = list(first)

    @cached_property
    def count(self) -> int:
        return sum(1 for _ in records(self.path, self.key))

    def length(self, name: str) -> int:
        return self.count

    def blocks(self, names: Collection[str], size: int) -> Iterator[dict[str, Any]]:
        for some in batched(records(self.path, self.key), size, strict=False):
            yield {name: ak.from_iter(record.get(name) for record in some) for name in names}


def open_json(path: Path, usual: str, chosen: str | None) -> nullcontext[Records]:
    if not (keys := list(lists_in(path))):
        raise FormatError("it holds no list of events")
    return nullcontext(Records(path, None if keys == [""] else choose_tree(keys, usual, chosen)))
