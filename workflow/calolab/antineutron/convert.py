"""From a simulated or a user's file to the event table.

Hits are `cell` and `energy` (GeV). Columns are `event`, `run`, `split`, `tries` (the decays
simulated to keep this one) and the labels `true_phi`, `true_theta` and `true_momentum`.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calolab.antineutron import grid
from calolab.antineutron.coco import LABELS, read_coco
from calolab.arrays import Array
from calolab.events.cells import sum_per_cell
from calolab.events.checks import refuse
from calolab.events.root import Branches, read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, write_events
from calolab.progress import Progress
from calolab.settings import Layout, Splits

BRANCHES = Branches("TreeAna", ("m_eng", "m_phi", "m_the"), LABELS, ("runid", "evtid", "n_tried"))
MAX_GEV = 5.0  # above the collider's whole energy, so only MeV can be meant
ROUNDING = 1e-6  # π as a float is a little more than π


def _check_angles(path: Path, events: Events, per_hit: bool, phi: str, theta: str) -> None:
    group = events.hits if per_hit else events.columns
    for name, low, high in ((phi, -np.pi, 2 * np.pi), (theta, 0, np.pi)):
        outside = (group[name] < low - ROUNDING) | (group[name] > high + ROUNDING)
        refuse(path, events, per_hit, outside, group[name], f"{name} is {{}}; it must be radians")


def _cells(path: Path, events: Events) -> Array:
    if "cell" in events.hits:
        return events.hits["cell"]
    _check_angles(path, events, True, "m_phi", "m_the")
    theta = events.hits["m_the"]
    cell = grid.cell_at(*grid.to_pixels(events.hits["m_phi"], theta))
    refuse(path, events, True, cell == grid.NO_CELL, theta, "no crystal lies at m_the = {}")
    return cell


def _standardise(path: Path, raw: Events, splits: Splits, seed: int) -> Events:
    given, energy = raw.columns, raw.hits["m_eng"]
    momentum = given["p_RM"]
    refuse(path, raw, True, energy < 0, energy, "m_eng is {}; an energy cannot be negative")
    refuse(path, raw, True, energy > MAX_GEV, energy, "m_eng is {}; it must be GeV, not MeV")
    refuse(path, raw, False, momentum <= 0, momentum, "p_RM is {}; it must be positive")
    refuse(path, raw, False, momentum > MAX_GEV, momentum, "p_RM is {}; it must be GeV, not MeV")
    _check_angles(path, raw, False, "phi_RM", "the_RM")

    events = sum_per_cell(raw, _cells(path, raw), energy, grid.CELLS)
    run = given.get("runid", np.zeros(len(raw))).astype(np.int64)
    number = given.get("evtid", given.get("id", given["entry"])).astype(np.int64)
    # The JSON's ids only count the images of one file.
    identity = identity_of([run, number]) if "evtid" in given else identity_of_hits(events)
    phi = given["phi_RM"].astype(np.float64)
    columns = {
        "event": number,
        "run": run,
        "split": assign_splits(identity, splits, seed),
        "tries": given.get("n_tried", np.ones(len(raw))).astype(np.int32),
        "true_phi": np.where(phi > np.pi, phi - 2 * np.pi, phi),
        "true_theta": given["the_RM"].astype(np.float64),
        "true_momentum": momentum.astype(np.float64),
    }
    return Events(events.offsets, events.hits, columns)


def read_file(path: Path, layout: Layout, splits: Splits, seed: int) -> Iterator[Events]:
    is_json = path.suffix.lower() == ".json"
    progress, done = Progress(None, "events"), 0
    for raw in read_coco(path) if is_json else read_root(path, BRANCHES, layout):
        yield _standardise(path, raw, splits, seed)
        done += len(raw)
        progress.update(done)
    print(f"{path}: {done:,} events read, none dropped")


def convert(output: Path, source: Path, layout: Layout, splits: Splits, seed: int) -> None:
    write_events(output, read_file(source, layout, splits, seed))
