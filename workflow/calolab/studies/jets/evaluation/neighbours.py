"""A jet's nearest others: too near the training set is copying, and too near its own, collapse."""

from collections.abc import Iterable

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import CHANNELS, SIDE, TOWER

TOWERS = SIDE // TOWER


def coarse(events: Events) -> Array:
    """(jets, 3·25·25): log(1 + E/GeV) by tower, so that a copy stays near when its pixels shift."""
    row, column = (events.hits[name].astype(np.int64) // TOWER for name in ("ieta", "iphi"))
    tower = (events.owner * TOWERS + row) * TOWERS + column
    sums = [np.bincount(tower, events.hits[name], len(events) * TOWERS**2) for name in CHANNELS]
    return np.log1p(np.hstack([part.reshape(len(events), -1) for part in sums]), dtype=np.float32)


def nearest_distances(queries: Array, blocks: Iterable[Array]) -> Array:
    """(queries, 2): the distances to the nearest and next nearest row of all the blocks."""
    best = np.full((len(queries), 2), np.inf, np.float32)
    own = np.square(queries).sum(axis=1, keepdims=True)
    for block in blocks:
        squared = own - 2 * queries @ block.T + np.square(block).sum(axis=1)
        best = np.partition(np.hstack([best, squared]), 1, axis=1)[:, :2]
    # What is left of an exact match is the rounding of that difference.
    return np.sqrt(np.where(best > 1e-5 * own, best, 0))
