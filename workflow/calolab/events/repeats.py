"""The same event twice, as after a merge, a skim, or two Geant4 jobs with one seed.

Two events are the same if their hottest hits lie in the same cells and share the energy alike. So
new numbers, fine rounding, another scale or a higher threshold hide no repeat. Short events can be
that alike by chance, so their hits and labels must be equal.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.splits import identity_of, identity_of_hits
from calolab.events.table import Events, read_events, write_events
from calolab.files import read_json, write_json
from calolab.progress import announce

HOTTEST, FEWEST_HITS = 8, 5
TOLERANCE = 1e-3  # in a hit's share of the energy
TOLERATED_SHARE = 0.001  # of an external file's events: so few are left out, and more are a mistake
Named = list[tuple[str, Path]]
"""Event tables, each with the name of its file."""


def _signatures(events: Events, place: Sequence[str], energy: Sequence[str]) -> tuple[Array, Array]:
    """A hash of each event's hottest cells, and their shares in the order of the cells."""
    shares = np.zeros((len(events), HOTTEST), np.float32)
    if not events.hits.keys() >= {*place, *energy} or not events.offsets[-1]:
        return identity_of_hits(events) + np.zeros(len(events), np.uint64), shares
    gev = np.sum([events.hits[name] for name in energy], axis=0)
    places = (events.offsets[:-1, None] + np.arange(HOTTEST)).clip(max=len(gev) - 1)
    hot, exists = (
        np.lexsort([-gev, events.owner])[places],
        np.arange(HOTTEST) < events.counts[:, None],
    )
    coordinates = (events.hits[name][hot] for name in place)
    cells = identity_of(values.astype(np.float32).view(np.int32) for values in coordinates) * exists
    shares = np.take_along_axis(gev[hot] * exists, cells.argsort(axis=1), axis=1)
    return cells.sum(axis=1), shares / shares.sum(axis=1, keepdims=True).clip(min=1e-30)


def _exact_identity(events: Events) -> Array:
    labels = (v for _, v in sorted(events.columns.items()) if v.dtype.kind == "f")
    words = (values.astype(np.float32).view(np.int32) for values in labels)
    return identity_of([identity_of_hits(events).view(np.int64), *words])


def first_occurrences(
    chunks: Sequence[Events],
    place: Sequence[str],
    energy: Sequence[str],
    tolerance: float = TOLERANCE,
) -> Array:
    """For each event, the first that is the same: itself, unless it is a repeat."""
    cells, shares = zip(*(_signatures(chunk, place, energy) for chunk in chunks), strict=True)
    counts = np.concatenate([chunk.counts for chunk in chunks])
    short = (chunk.take(np.flatnonzero(chunk.counts < FEWEST_HITS)) for chunk in chunks)
    alike = np.concatenate(cells)
    alike[counts < FEWEST_HITS] = np.concatenate([_exact_identity(some) for some in short])
    group = np.unique(alike, return_inverse=True)[1]
    group[counts == 0] = -1 - np.flatnonzero(counts == 0)  # nothing of them can be learnt by heart
    # Exact copies first, since n of them would make n² pairs.
    points = np.column_stack([group, np.concatenate(shares)])
    distinct, first, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
    one, other = KDTree(distinct).query_pairs(tolerance, np.inf, output_type="ndarray").T
    np.minimum.at(first, np.concatenate([one, other]), first[np.concatenate([other, one])])
    return first[inverse]


def find_repeats(
    output: Path,
    tables: Named,
    trained_on: Named,
    place: Sequence[str] = ("cell",),
    energy: Sequence[str] = ("energy",),
    tolerance: float = TOLERANCE,
) -> None:
    """Writes, for each of `tables`, the rows that repeat an earlier event or one `trained_on`."""
    names = [name for name, _ in trained_on + tables]
    chunks = [list(read_events(path)) for _, path in trained_on + tables]
    starts = np.cumsum([0, *(sum(map(len, own)) for own in chunks)])
    found: list[list[int]] = [[] for _ in tables]
    if every := [chunk for own in chunks for chunk in own]:
        first = first_occurrences(every, place, energy, tolerance)
        number = np.concatenate([chunk.columns["event"] for chunk in every])
    for index, rows in enumerate(found if every else (), len(trained_on)):
        own = np.arange(starts[index], starts[index + 1])
        repeats = own[first[own] != own]
        leaked = repeats[first[repeats] < starts[len(trained_on)]]
        is_mistake = len(leaked) > TOLERATED_SHARE * len(own)
        for shown in (leaked if is_mistake else repeats)[:1]:
            source = names[np.searchsorted(starts, first[shown], "right") - 1]
            example = f"event {number[shown]} is event {number[first[shown]]} of {source}"
            if is_mistake:
                raise CalolabError(
                    f"{len(leaked):,} events of {names[index]} are among those to train on: its "
                    f"{example}; evaluate on other events"
                )
            announce(
                f"{names[index]}: {len(repeats):,} repeated events are left out: its {example}"
            )
        rows += (repeats - starts[index]).tolist()
    write_json(output, found)


def write_distinct(output: Path, table: Path, repeats: Path, index: int) -> None:
    """The table less its repeats, which are those of this place among the compared tables."""
    left_out = read_json(repeats)[index]

    def kept() -> Iterator[Events]:
        done = 0
        for events in read_events(table):
            rows = np.arange(done, done := done + len(events))
            yield events.take(np.flatnonzero(~np.isin(rows, left_out)))

    write_events(output, kept())
