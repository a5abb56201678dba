"""One hit per cell, in the order of the cells, however the file listed them."""

import numpy as np

from calolab.arrays import Array
from calolab.events.checks import Source, refuse
from calolab.events.table import Events, offsets_of
from calolab.settings import CellLayout

IN_GEV = {"keV": 1e-6, "MeV": 1e-3, "GeV": 1.0, "TeV": 1e3}
ROUNDING = 1e-6  # a hit exactly at a threshold stays, in float32 too


def with_energy(path: Source, raw: Events, name: str, layout: CellLayout) -> Events:
    """The hits that hold any energy, with it in GeV. Padding may lie anywhere, so it goes first."""
    given = raw.hits[name]
    refuse(path, raw, True, given < 0, given, f"{name} is {{}}; an energy cannot be negative")
    hits = raw.hits | {name: given.astype(np.float64) * IN_GEV[layout.hit_energy_unit]}
    return only_hits(Events(raw.offsets, hits, raw.columns), given > 0)


def above_threshold(events: Events, layout: CellLayout) -> Events:
    lowest = layout.threshold_mev * IN_GEV["MeV"] * (1 - ROUNDING)
    return only_hits(events, events.hits["energy"] >= lowest)


def only_hits(events: Events, kept: Array) -> Events:
    if kept.all():
        return events
    hits = {name: values[kept] for name, values in events.hits.items()}
    return Events(offsets_of(kept)[events.offsets], hits, events.columns)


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
