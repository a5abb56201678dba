"""From a study's named branches, as awkward arrays, to events. Files and callers both come here."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.cells import only_hits
from calolab.events.checks import Source, check_readable, refuse
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout

COUNTER = "n_hit"
"""How much of an array of fixed size is filled."""
HITS_PER_CHUNK = 500_000


@dataclass(frozen=True)
class Branches:
    """What a study reads, by the names of its own layout."""

    tree: str
    per_hit: Sequence[str]
    per_event: Sequence[str] = ()
    optional: Sequence[str] = ()
    """Per event, and read where the file has them."""
    numbers: Sequence[str] = ()
    """Optional too: what tells events apart, ending with the event number."""


def stored_names(
    path: Source, branches: Branches, layout: Layout, held: Container[str], listed: Iterable[str]
) -> dict[str, str]:
    """Our name for each branch to read, and the user's."""
    optional = [*branches.optional, *branches.numbers, COUNTER]
    wanted = [*branches.per_hit, *branches.per_event]
    wanted += [name for name in optional if name in layout.branches or name in held]
    stored = {name: layout.branches.get(name, name) for name in wanted}
    if missing := [name for name in stored.values() if name not in held]:
        raise CalolabError(
            f"{path} has no branch {', '.join(missing)}; map other names in layout.branches. "
            f"It has: {', '.join(listed)}"
        )
    return stored


def has_fixed_size(values: Any) -> bool:
    return isinstance(values.type.content, ak.types.RegularType)


def flat_numbers(path: Source, name: str, values: Any, per_hit: bool) -> Array:
    if values.ndim == 1 + per_hit and not values.fields:
        filled = ak.fill_none(values, np.nan) if ak.any(ak.is_none(values, -1)) else values
        flat = ak.to_numpy(ak.flatten(filled, axis=None))
        if flat.dtype.kind in "biuf" and not ak.any(ak.is_none(filled)):
            return flat
    shape = "a list of numbers" if per_hit else "one number"
    raise CalolabError(f"{path}: {name} must be {shape} per event, not {values.type.content}")


def _filled_part(path: Source, events: Events, filled: Array) -> Events:
    outside = (filled < 0) | (filled > events.counts) | (filled % 1 != 0)
    refuse(path, events, False, outside, filled, f"{COUNTER} is {{}}, which the arrays cannot hold")
    owner = events.owner
    return only_hits(events, np.arange(len(owner)) - events.offsets[owner] < filled[owner])


def events_of(
    path: Source, arrays: Mapping[str, Any], per_hit: Sequence[str], start: int
) -> Events:
    """The column `entry` counts from `start`."""
    hits = {name: flat_numbers(path, name, arrays[name], True) for name in per_hit}
    counts, *others = (ak.to_numpy(ak.num(arrays[name])) for name in per_hit)
    for name, lengths in zip(per_hit[1:], others, strict=True):
        if (unequal := np.flatnonzero(lengths != counts)).size:
            raise CalolabError(
                f"{path}, entry {start + unequal[0]}: {name} has {lengths[unequal[0]]} values, "
                f"but {per_hit[0]} has {counts[unequal[0]]}"
            )
    columns = {"entry": start + np.arange(len(counts))} | {
        name: flat_numbers(path, name, values, False)
        for name, values in arrays.items()
        if name not in (*per_hit, COUNTER)
    }
    events = Events(offsets_of(counts), hits, columns)
    if COUNTER in arrays and has_fixed_size(arrays[per_hit[0]]):
        events = _filled_part(path, events, flat_numbers(path, COUNTER, arrays[COUNTER], False))
    check_readable(path, events)
    return events


def in_pieces(events: Events) -> Iterator[Events]:
    """So that the work on a chunk takes the same memory for long events as for short ones."""
    pieces = -(-int(events.offsets[-1]) // HITS_PER_CHUNK)
    if pieces <= 1:
        yield events
    else:
        yield from map(
            events.take, np.array_split(np.arange(len(events)), min(pieces, len(events)))
        )
