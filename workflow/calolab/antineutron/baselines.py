"""The answers that need no network: the strongest shower, all the energy, and a constant."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from calolab.antineutron import grid
from calolab.antineutron.crystals import centres_cm
from calolab.antineutron.sphere import angles, unit_vectors
from calolab.arrays import Array
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable

EVENTS_AT_ONCE = 1000


@cache
def cell_directions() -> Array:
    """(6240, 3): towards each crystal's true centre, which is up to 1° from its pixels'."""
    phi, theta = angles(centres_cm())
    return unit_vectors(phi, theta)[grid.cell_at(*grid.to_pixels(phi, theta)).argsort()]


@cache
def neighbours() -> Array:
    """(6240, k): the cells that touch each by a side or a corner, padded with the cell itself."""
    cells = grid.cell_map()
    cells = cells[(cells != grid.NO_CELL).all(axis=1)]  # showers carry on across the narrow gaps
    pairs = [np.arange(grid.CELLS) * (grid.CELLS + 1)]
    for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
        first, second = cells[: len(cells) - down], np.roll(cells, across, axis=1)[down:]
        first, second = first[first != second], second[first != second]
        pairs += [first * grid.CELLS + second, second * grid.CELLS + first]
    cell, other = np.divmod(np.unique(np.concatenate(pairs)), grid.CELLS)
    place = np.arange(len(cell)) - np.searchsorted(cell, cell)
    table = np.repeat(np.arange(grid.CELLS)[:, None], place.max() + 1, axis=1)
    table[cell, place] = other
    return table


def showers(events: Events) -> Array:
    """For each hit, the local maximum that it reaches by climbing through touching crystals."""
    owner, cell = events.owner, events.hits["cell"]
    by_energy = events.hits["energy"].argsort(kind="stable")  # ranks leave no ties
    rank = np.full((len(events), grid.CELLS), -1, np.int32)
    rank[owner[by_energy], cell[by_energy]] = np.arange(len(cell))
    uphill = by_energy[rank[owner[:, None], neighbours()[cell]].max(axis=1)]
    while not np.array_equal(further := uphill[uphill], uphill):
        uphill = further
    return uphill


def centroid(events: Events, weight: Array) -> dict[str, Array]:
    """The weighted mean direction of the hits; their summed weight is the confidence."""
    pulls = weight[:, None] * cell_directions()[events.hits["cell"]]
    direction = np.stack([events.sum(pull) for pull in pulls.T], axis=1)
    direction[events.counts == 0] = (1, 0, 0)
    phi, theta = angles(direction)
    return {"phi": phi, "theta": theta, "confidence": events.sum(weight)}


def cluster(events: Events) -> dict[str, Array]:
    """The centroid of the most energetic shower."""
    owner, energy, seed = events.owner, events.hits["energy"], showers(events)
    shower_energy = np.bincount(seed, energy, len(seed))
    by_event_then_energy = np.lexsort((shower_energy, owner))
    strongest = by_event_then_energy[events.offsets[owner + 1] - 1]
    return centroid(events, energy * (seed == strongest))


def best_constant_momentum(momentum: Array) -> float:
    """The value with the least mean relative error: the median, weighted by 1/p."""
    return float(np.quantile(momentum, 0.5, weights=1 / momentum, method="inverted_cdf"))


def _predict(
    output: Path,
    tables: list[Path],
    split: str | None,
    method: Callable[[Events], dict[str, Array]],
) -> None:
    table = EventTable(tables)
    batches = table.batches(rows_of(table, split), EVENTS_AT_ONCE)
    write_predictions(output, ((events, method(events)) for events in batches))


def predict_clustering(output: Path, tables: list[Path], split: str | None) -> None:
    _predict(output, tables, split, cluster)


def predict_centroid(output: Path, tables: list[Path], split: str | None) -> None:
    _predict(output, tables, split, lambda events: centroid(events, events.hits["energy"]))


def predict_constant(
    output: Path, training: list[Path], tables: list[Path], split: str | None
) -> None:
    learnt_from = EventTable(training)
    rows = rows_of(learnt_from, "train")
    phi, theta, momentum = (
        learnt_from.column(f"true_{name}")[rows] for name in ("phi", "theta", "momentum")
    )
    answer = dict(zip(("phi", "theta"), angles(unit_vectors(phi, theta).mean(axis=0)), strict=True))
    answer["momentum"] = np.asarray(best_constant_momentum(momentum))
    _predict(output, tables, split, lambda e: {k: np.full(len(e), v) for k, v in answer.items()})
