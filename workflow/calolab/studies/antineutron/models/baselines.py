"""The answers that need no network: the strongest shower, and all the energy."""

from functools import cache

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.detector.crystals import centres_cm
from calolab.targets.directions.sphere import angles, unit_vectors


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


def energy_centroid(events: Events) -> dict[str, Array]:
    return centroid(events, events.hits["energy"])


def cluster(events: Events) -> dict[str, Array]:
    """The centroid of the most energetic shower."""
    owner, energy, seed = events.owner, events.hits["energy"], showers(events)
    shower_energy = np.bincount(seed, energy, len(seed))
    by_event_then_energy = np.lexsort((shower_energy, owner))
    strongest = by_event_then_energy[events.offsets[owner + 1] - 1]
    return centroid(events, energy * (seed == strongest))
