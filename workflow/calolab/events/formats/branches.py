"""From a study's named branches, in any format, to events. Files and callers both come here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.cells import only_hits
from calolab.events.checks import Source, check_readable, refuse
from calolab.events.formats.named_arrays import NamedArrays, some_of
from calolab.events.formats.row_per_hit import Rows, events_of_rows
from calolab.events.formats.truth_tree import joiner
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout

COUNTER = "n_hit"
"""How much of an array of fixed size is filled."""
STALE_SHARE = 0.2  # of events; with a stale buffer it is nearly all
ENTRIES_PER_CHUNK = 5000  # by entries: steps in bytes overshoot several times
ROWS_PER_CHUNK, HITS_PER_CHUNK = 200_000, 250_000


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
    energies: Sequence[str] = ()
    """Those of `per_hit` that are all zero in padding."""
    advice: str = "map other names in layout.branches"

    @property
    def unlabelled(self) -> Branches:
        return replace(self, per_event=(), optional=())


def stored_names(
    path: Source, branches: Branches, layout: Layout, held: NamedArrays
) -> dict[str, str]:
    """Our name for each branch to read, and the user's."""
    optional = [*branches.optional, *branches.numbers, COUNTER]
    wanted = [*branches.per_hit, *branches.per_event]
    wanted += [name for name in optional if name in layout.branches or name in held]
    stored = {name: layout.branches.get(name, name) for name in wanted}
    if missing := [name for name in stored.values() if name not in held]:
        raise CalolabError(
            f"{path} has no branch {', '.join(missing)}; {branches.advice}. "
            f"It has: {some_of(held.names, missing[0])}"
        )
    return stored


def has_fixed_size(values: Any) -> bool:
    return isinstance(values.type.content, ak.types.RegularType)


def flat_numbers(path: Source, name: str, values: Any, per_hit: bool) -> Array:
    if not per_hit and values.ndim == 2 and ak.all(ak.num(values) == 1):
        values = values[:, 0]  # as a list of the event's primary particles
    if values.ndim == 1 + per_hit and not values.fields:
        gaps = "?" in (kind := str(values.type)) or "option" in kind
        filled = ak.fill_none(values, np.nan) if gaps else values
        flat = ak.to_numpy(ak.flatten(filled) if per_hit else filled)
        if flat.dtype.kind in "biuf" and not (gaps and ak.any(ak.is_none(filled))):
            return flat
    shape = "a list of numbers" if per_hit else "one number"
    raise CalolabError(f"{path}: {name} must be {shape} per event, not {values.type.content}")


def _filled_part(path: Source, events: Events, filled: Array) -> Events:
    outside = (filled < 0) | (filled > events.counts) | (filled % 1 != 0)
    refuse(path, events, False, outside, filled, f"{COUNTER} is {{}}, which the arrays cannot hold")
    owner = events.owner
    return only_hits(events, np.arange(len(owner)) - events.offsets[owner] < filled[owner])


def without_stale_tails(path: Source, energies: Sequence[str], events: Events) -> Events:
    """A writer that refills one buffer leaves an earlier event's hits after this one's."""
    if not (energies and events.offsets[-1] and events.hits.keys() - {*energies}):
        return events
    slots = {name: values.reshape(len(events), -1) for name, values in events.hits.items()}
    kept = {name: values[1:] == values[:-1] for name, values in slots.items()}
    same = np.logical_and.reduce([*kept.values()])
    lit = np.logical_or.reduce([slots[name][1:] != 0 for name in energies])
    # Where each place is one cell, its position stays, and its energy may well repeat.
    moves = np.logical_or.reduce([~kept[name] for name in kept if name not in energies])
    judged = np.flatnonzero(lit.any(axis=1) & moves.any(axis=1))
    stale = judged[same[judged, -1 - lit[judged, ::-1].argmax(axis=1)]]
    if len(stale) > STALE_SHARE * len(judged):
        raise CalolabError(
            f"{path}, entry {events.columns['entry'][stale[0] + 1]}: its arrays have a fixed size "
            "and end in hits of the entry before; name the branch that counts the hits, as "
            f"layout.branches.{COUNTER}"
        )
    return events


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


def _by_event(
    path: Source, blocks: Iterable[Mapping[str, Any]], per_hit: Sequence[str]
) -> Iterator[Events]:
    done = 0
    for block in blocks:
        yield (events := events_of(path, block, per_hit, done))
        done += len(events)


def in_pieces(events: Events) -> Iterator[Events]:
    """So that the work on a chunk stays in the cache, for long events as for short ones."""
    offsets = events.offsets
    pieces = -(-int(offsets[-1]) // HITS_PER_CHUNK)
    cuts = np.searchsorted(offsets, np.arange(1, pieces) * offsets[-1] // max(pieces, 1))
    for start, stop in pairwise(np.unique([0, *cuts, len(events)])):
        first, last = offsets[start], offsets[stop]
        yield Events(
            offsets[start : stop + 1] - first,
            {name: values[first:last] for name, values in events.hits.items()},
            {name: values[start:stop] for name, values in events.columns.items()},
        )


def _truth_tree(arrays: NamedArrays, branches: Branches, layout: Layout) -> str | None:
    """The one other tree with the labels, if this one has none of them."""
    labels = [layout.branches.get(name, name) for name in branches.per_event]
    if not labels or any(name in arrays for name in labels):
        return None
    found = [tree for tree, held in arrays.beside.items() if all(map(held().__contains__, labels))]
    return found[0] if len(found) == 1 else None


def _with_truth(
    path: Source, arrays: NamedArrays, tree: str, branches: Branches, layout: Layout
) -> Iterator[Events]:
    other, mapped = arrays.beside[tree](), layout.branches
    numbers = [name for name in branches.numbers if mapped.get(name, name) in arrays]
    if not numbers or not all(mapped.get(name, name) in other for name in numbers):
        raise CalolabError(
            f"{path} has its labels in {tree}; to match them, both trees need the events' numbers"
        )
    truth = {
        name: flat_numbers(path, name, ak.concatenate(list(pieces)), False)
        for name in (*numbers, *branches.per_event)
        for pieces in [other.pieces(mapped.get(name, name), ROWS_PER_CHUNK)]
    }
    joined = joiner(truth, numbers, tree)
    for events in map(joined, events_in(path, arrays, branches.unlabelled, layout)):
        check_readable(path, events)
        yield events


def events_in(
    path: Source, arrays: NamedArrays, branches: Branches, layout: Layout
) -> Iterator[Events]:
    """Every event, in order, from a row for each event or for each hit."""
    if not arrays.names and arrays.books_names_late:
        return  # a ROOT job that books its branches at its first event, and had none
    if tree := _truth_tree(arrays, branches, layout):
        yield from _with_truth(path, arrays, tree, branches, layout)
        return
    stored = stored_names(path, branches, layout, arrays)
    lengths = {name: arrays.length(name) for name in stored.values()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} {length}" for name, length in lengths.items())
        raise CalolabError(f"{path}: its branches have unequal numbers of events: {listed}")
    if not any(lengths.values()):
        return

    def blocks(names: Iterable[str], size: int) -> Iterator[dict[str, Any]]:
        wanted = {name: stored[name] for name in names}
        for block in arrays.blocks(dict.fromkeys(wanted.values()), size):
            yield {ours: block[theirs] for ours, theirs in wanted.items()}

    def rows(names: Iterable[str]) -> Iterator[Rows]:
        for block in blocks(names, ROWS_PER_CHUNK):
            yield {name: flat_numbers(path, name, block[name], False) for name in block}

    by_event = blocks(stored, ENTRIES_PER_CHUNK)
    first = next(by_event)
    if branches.numbers and all(first[name].ndim == 1 for name in branches.per_hit):
        if branches.numbers[-1] not in stored:
            raise CalolabError(
                f"{path} has one row per hit, and no {branches.numbers[-1]} to group the rows by; "
                f"map it in layout.branches. It has: {some_of(arrays.names, branches.numbers[-1])}"
            )
        names = [name for name in stored if name != COUNTER]
        numbers = [name for name in branches.numbers if name in stored]
        chunks = events_of_rows(path, rows, names, branches.per_hit, numbers, layout)
    else:
        chunks = _by_event(path, chain(iter([first]), by_event), branches.per_hit)
        if has_fixed_size(first[branches.per_hit[0]]) and COUNTER not in stored:
            chunks = map(partial(without_stale_tails, path, branches.energies), chunks)
    del first, by_event  # views of whole baskets
    for chunk in chunks:
        yield from in_pieces(chunk)
