"""From a simulated or a user's file to the event table.

Hits are `cell` and `energy` (GeV). Columns are `event`, `run`, `split`, `tries` (the decays
simulated to keep this one) and the labels `true_phi`, `true_theta` and `true_momentum`.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from calolab.antineutron import grid
from calolab.antineutron.coco import LABELS, read_coco
from calolab.antineutron.settings import FileLayout
from calolab.arrays import Array
from calolab.events.branches import Branches
from calolab.events.cells import IN_GEV, above_threshold, sum_per_cell, with_energy
from calolab.events.checks import ENOUGH_HITS, Source, refuse, whole_numbers
from calolab.events.reading import counted
from calolab.events.root import read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, write_events
from calolab.settings import Splits

HITS = Branches("TreeAna", ("m_eng", "m_phi", "m_the"), numbers=("runid", "evtid"))
LABELLED = replace(HITS, per_event=LABELS, optional=("n_tried",))
IN_RADIANS = {"rad": 1.0, "deg": np.pi / 180}
MAX_GEV = 5.0  # above the collider's whole energy, so only MeV can be meant
TYPICAL_HIT_MIN_GEV = 1e-4  # half of a crystal's noise
ROUNDING = 1e-6  # π as a float is a little more than π


def _radians(
    path: Source, events: Events, per_hit: bool, phi: str, theta: str, layout: FileLayout
) -> list[Array]:
    group, angles = events.hits if per_hit else events.columns, []
    for name, low, high in ((phi, -np.pi, 2 * np.pi), (theta, 0, np.pi)):
        angles.append(np.multiply(group[name], IN_RADIANS[layout.angle_unit], dtype=np.float64))
        outside = (angles[-1] < low - ROUNDING) | (angles[-1] > high + ROUNDING)
        unit = "radians" if layout.angle_unit == "rad" else "degrees"
        span = np.array([low, high]) / IN_RADIANS[layout.angle_unit]
        why = f"it must be {unit}, from {span[0]:.3g} to {span[1]:.3g}; check layout.angle_unit"
        refuse(path, events, per_hit, outside, group[name], f"{name} is {{}}; {why}")
    return angles


def _cells(path: Source, events: Events, layout: FileLayout) -> Array:
    if "cell" in events.hits:
        return events.hits["cell"]
    cell = grid.cell_at(*grid.to_pixels(*_radians(path, events, True, "m_phi", "m_the", layout)))
    why = f"no crystal lies at m_the = {{}} {layout.angle_unit}"
    refuse(path, events, True, cell == grid.NO_CELL, events.hits["m_the"], why)
    return cell


def _check_scale(path: Source, events: Events) -> None:
    energy, hint = events.hits["energy"], "check layout.hit_energy_unit"
    why = f"m_eng is {{}}; it must be GeV, not MeV: {hint}"
    refuse(path, events, True, energy > MAX_GEV, energy, why)
    faint = len(energy) >= ENOUGH_HITS and energy.max() < MAX_GEV / 1000
    if faint and np.median(energy) < TYPICAL_HIT_MIN_GEV:
        why = f"m_eng is {{}} GeV, and most hits are as far below the noise; {hint}"
        refuse(path, events, True, energy < TYPICAL_HIT_MIN_GEV, energy, why)


def standard_hits(path: Source, raw: Events, layout: FileLayout) -> Events:
    """One hit per crystal, in our units, and `event` and `run`. This needs no labels."""
    lit = with_energy(path, raw, "m_eng", layout)
    events = sum_per_cell(lit, _cells(path, lit, layout), lit.hits["m_eng"], grid.CELLS)
    _check_scale(path, events)
    numbers = {
        "event": whole_numbers(path, raw, "evtid", raw.columns.get("id", raw.columns["entry"])),
        "run": whole_numbers(path, raw, "runid", np.zeros(len(raw))),
    }
    return replace(above_threshold(events, layout), columns=numbers)


def _standardise(path: Path, raw: Events, layout: FileLayout, splits: Splits, seed: int) -> Events:
    events, given = standard_hits(path, raw, layout), raw.columns
    momentum = given["p_RM"].astype(np.float64) * IN_GEV[layout.energy_unit]
    refuse(path, raw, False, momentum <= 0, momentum, "p_RM is {}; it must be positive")
    why = "p_RM is {}; it must be GeV, not MeV: check layout.energy_unit"
    refuse(path, raw, False, momentum > MAX_GEV, momentum, why)
    if momentum.max() < MAX_GEV / 1000:
        why = "p_RM is {} GeV, and all are as slow; check layout.energy_unit"
        refuse(path, raw, False, momentum > 0, momentum, why)
    phi, theta = _radians(path, raw, False, "phi_RM", "the_RM", layout)
    if layout.angle_unit == "deg" and given["the_RM"].max() <= np.pi + ROUNDING:
        why = "the_RM is {}, and all are as small as radians; hits and labels share angle_unit"
        refuse(path, raw, False, theta >= 0, given["the_RM"], why)

    numbers = [events.columns["run"], events.columns["event"]]
    # The JSON's ids only count the images of one file.
    identity = identity_of(numbers) if "evtid" in given else identity_of_hits(events)
    columns = events.columns | {
        "split": assign_splits(identity, splits, seed),
        "tries": given.get("n_tried", np.ones(len(raw))).astype(np.int32),
        "true_phi": np.where(phi > np.pi, phi - 2 * np.pi, phi),
        "true_theta": theta,
        "true_momentum": momentum,
    }
    return replace(events, columns=columns)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_raw(path: Path, layout: FileLayout, labelled: bool) -> Iterator[Events]:
    if _is_json(path):
        return counted(path, read_coco(path, labelled))
    return counted(path, read_root(path, LABELLED if labelled else HITS, layout))


def read_file(path: Path, layout: FileLayout, splits: Splits, seed: int) -> Iterator[Events]:
    if _is_json(path):  # its units are fixed, whatever those of the ROOT files beside it
        layout = FileLayout(threshold_mev=layout.threshold_mev)
    return (_standardise(path, raw, layout, splits, seed) for raw in read_raw(path, layout, True))


def convert(output: Path, source: Path, layout: FileLayout, splits: Splits, seed: int) -> None:
    write_events(output, read_file(source, layout, splits, seed))
