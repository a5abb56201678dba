"""One hit per cell, in the order of the cells, however the file listed them."""

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events, offsets_of


def sum_per_cell(events: Events, cell: Array, energy: Array, cells: int) -> Events:
    """Events whose hits are `cell` and `energy`. Cells left with no energy are no hits."""
    slot = events.owner * cells + cell
    order = np.argsort(slot, kind="stable")
    slot = slot[order]
    firsts = np.flatnonzero(np.diff(slot, prepend=-1))
    summed = np.add.reduceat(energy[order].astype(np.float64), firsts).astype(np.float32)
    owner, cell = np.divmod(slot[firsts][summed > 0], cells)
    hits = {"cell": cell.astype(np.min_scalar_type(-cells)), "energy": summed[summed > 0]}
    return Events(offsets_of(np.bincount(owner, minlength=len(events))), hits, events.columns)
