"""Trees with one row per hit, as Geant4's ntuples are: an event is the rows of one number."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import Source, check_counts, check_readable, refuse, whole_numbers
from calolab.events.splits import identity_of
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout

Rows = dict[str, Array]


def _stretches(path: Source, blocks: Iterable[Rows]) -> tuple[Array, Array]:
    """The edges of each stretch of rows that have the same numbers, and its identity."""
    edges, identities, done = [], [], 0
    last = np.empty(0, np.uint64)
    for block in blocks:
        rows = done + np.arange(len(next(iter(block.values()))))
        as_events = Events(np.zeros(len(rows) + 1, np.int64), {}, block | {"entry": rows})
        check_readable(path, as_events)
        identity = identity_of(whole_numbers(path, as_events, name, rows) for name in block)
        begins = identity != np.concatenate([last if done else ~identity[:1], identity[:-1]])
        edges.append(rows[begins])
        identities.append(identity[begins])
        last, done = identity[-1:], done + len(rows)
    return np.concatenate([*edges, [done]]), np.concatenate(identities)


def _owners(path: Source, edges: Array, identity: Array, number: str, layout: Layout) -> Array:
    """For each stretch, its event. Events are in the order of their first rows."""
    own = np.arange(len(identity))
    if layout.rows_apart == "other_event":
        return own
    _, first, inverse = np.unique(identity, return_index=True, return_inverse=True)
    returns = first[inverse] != own
    # Geant4's threads interleave their rows, and files joined by hadd repeat their numbers.
    if returns.any() and layout.rows_apart is None:
        again = returns.argmax()
        raise CalolabError(
            f"{path}, entry {edges[again]}: {number} is again that of entry "
            f"{edges[first[inverse[again]]]}; set layout.rows_apart to same_event if an event's "
            "rows lie apart, or to other_event if numbers repeat, as in joined files"
        )
    return (np.cumsum(~returns) - 1)[first[inverse]]


def _events(
    path: Source, rows: Rows, counts: Array, entry: Array, per_hit: Sequence[str]
) -> Events:
    offsets = offsets_of(counts)
    columns = {name: values[offsets[:-1]] for name, values in rows.items() if name not in per_hit}
    events = Events(offsets, {name: rows[name] for name in per_hit}, {"entry": entry} | columns)
    check_readable(path, events)
    for name, values in columns.items():
        why = f"{name} changes to {{}} among the rows of one event"
        refuse(path, events, True, rows[name] != np.repeat(values, counts), rows[name], why)
    return events


def events_of_rows(
    path: Source,
    read: Callable[[Iterable[str]], Iterator[Rows]],
    names: Sequence[str],
    per_hit: Sequence[str],
    numbers: Sequence[str],
    layout: Layout,
) -> Iterator[Events]:
    """`read` streams some of `names`. The column `entry` is an event's first row.

    The numbers are read first, so only the rows of unfinished events are ever held back.
    """
    edges, identity = _stretches(path, read(numbers))
    owner = _owners(path, edges, identity, layout.branches.get(numbers[-1], numbers[-1]), layout)
    del identity
    counts = np.bincount(owner, np.diff(edges)).astype(np.int64)
    entry, whole_by = np.full_like(counts, edges[-1]), np.zeros_like(counts)
    np.minimum.at(entry, owner, edges[:-1])
    np.maximum.at(whole_by, owner, edges[1:])
    np.maximum.accumulate(whole_by, out=whole_by)
    check_counts(path, Events(offsets_of(counts), {}, {"entry": entry}))

    waiting: list[tuple[Array, Rows]] = []
    done = stop = 0
    for block in read(names):
        rows = np.arange(stop, stop := stop + len(block[per_hit[0]]))
        waiting.append((owner[np.searchsorted(edges, rows, "right") - 1], block))
        ready = slice(done, int(np.searchsorted(whole_by, stop, "right")))
        if ready.stop == done:
            continue
        owners = np.concatenate([part for part, _ in waiting])
        held = {name: np.concatenate([part[name] for _, part in waiting]) for name in names}
        now, later = np.split(np.argsort(owners, kind="stable"), [counts[ready].sum()])
        waiting, done = [(owners[later], {name: held[name][later] for name in names})], ready.stop
        whole = {name: held[name][now] for name in names}
        yield _events(path, whole, counts[ready], entry[ready], per_hit)
