"""From a simulated or a user's file to the event table.

Hits are `cell`, a row of detector.CENTRES_CM, and `energy` (GeV). Columns are `event`, `split`,
`deposit` (GeV) and the labels `electron` (1 or 0) and `true_energy` (GeV).
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.branches import Branches
from calolab.events.cells import IN_GEV, above_threshold, sum_per_cell, with_energy
from calolab.events.checks import ENOUGH_HITS, Source, refuse, whole_numbers
from calolab.events.reading import counted
from calolab.events.root import read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, EventTable, write_events
from calolab.herd.bands import band_of
from calolab.herd.detector import CENTRES_CM, CUBE_CM, INDICES, PITCH_CM, REACH
from calolab.herd.settings import Band, FileLayout
from calolab.seeds import stream
from calolab.settings import Splits

AXES = ("hit_x", "hit_y", "hit_z")
HITS = Branches("events", (*AXES, "hit_e"), numbers=("event",))
LABELLED = replace(HITS, per_event=("pdg", "energy"))
IN_CM = {"mm": 0.1, "cm": 1.0, "m": 100.0}
MAX_GEV = 10_000  # ten times the top of the high band
TYPICAL_HIT_MAX_GEV = 5  # the median hit of a TeV shower holds under 0.1 GeV
MEAN_HIT_GEV = (1e-3, 20)  # a proton that only ionises leaves 0.03 in a cube, a TeV electron 1.5
NO_CUBE = -1

# With a rim of empty sites, which take whatever lies further out.
CUBE_AT = np.full((2 * REACH + 3,) * 3, NO_CUBE)
CUBE_AT[tuple(INDICES.T + REACH + 1)] = np.arange(len(INDICES))


def _cells(path: Source, raw: Events, layout: FileLayout) -> Array:
    scale, side = IN_CM[layout.length_unit], len(CUBE_AT)
    site, beside = np.zeros(raw.offsets[-1], np.float32), np.zeros(raw.offsets[-1], bool)
    for name, origin, pitch in zip(AXES, layout.origin, PITCH_CM.tolist(), strict=True):
        pitches = (raw.hits[name] - float(origin)) * (scale / pitch)
        step = np.rint(pitches).clip(-REACH - 1, REACH + 1)
        beside |= np.abs(pitches - step) > (CUBE_CM / 2 + 1e-3) / pitch
        site = site * side + step
    cell = CUBE_AT.take(site.astype(np.int64) + CUBE_AT.size // 2)
    outside, central = (cell == NO_CUBE) | beside, len(cell) >= ENOUGH_HITS and not site.any()
    if central or outside.any():
        given = np.stack([raw.hits[name] for name in AXES], axis=1)
        distance = np.linalg.norm(given - np.array(layout.origin), axis=1) * scale
        hint = "check layout.length_unit and layout.origin"
        why = f"a hit {{}} cm from the centre lies in no cube; {hint}"
        refuse(path, raw, True, outside, distance, why)
        why = f"a hit is {{}} cm from the centre, and all are in the central cube; {hint}"
        refuse(path, raw, True, ~outside, distance, why)
    return cell


def _check_scale(path: Source, events: Events) -> None:
    energy, hint = events.hits["energy"], "check layout.hit_energy_unit"
    if not len(energy):
        return
    # The mean too, since in a file with no threshold most hits are tiny in any unit.
    mean, hot = energy.mean(), energy > TYPICAL_HIT_MAX_GEV
    enough = len(energy) >= ENOUGH_HITS
    if (enough and 2 * np.count_nonzero(hot) > len(hot)) or mean > MEAN_HIT_GEV[1]:
        why = f"hit_e is {{}} GeV, and the mean of all cubes {mean:.3g} GeV; {hint}"
        refuse(path, events, True, hot, energy, why)
    if enough and mean < MEAN_HIT_GEV[0] and np.median(events.sum(energy)[events.counts > 0]) < 1:
        why = f"hit_e is {{}} GeV, and the mean of all cubes only {mean:.3g} GeV; {hint}"
        refuse(path, events, True, energy < MEAN_HIT_GEV[0], energy, why)


def standard_hits(path: Source, raw: Events, layout: FileLayout) -> Events:
    """One hit per cube, in our units, and `event` and `deposit`. This needs no labels."""
    lit = with_energy(path, raw, "hit_e", layout)
    events = sum_per_cell(lit, _cells(path, lit, layout), lit.hits["hit_e"], len(CENTRES_CM))
    _check_scale(path, events)
    events = above_threshold(events, layout)
    number = whole_numbers(path, raw, "event", raw.columns["entry"])
    return replace(events, columns={"event": number, "deposit": events.sum(events.hits["energy"])})


def _standardise(path: Path, raw: Events, layout: FileLayout, splits: Splits, seed: int) -> Events:
    events, given = standard_hits(path, raw, layout), raw.columns
    pdg, energy = given["pdg"], given["energy"].astype(np.float64) * IN_GEV[layout.energy_unit]
    number, deposit = events.columns["event"], events.columns["deposit"]
    for bad, values, why in (
        (~np.isin(pdg, (11, -11, 2212)), pdg, "pdg is {}; it must be 11, -11 or 2212"),
        (energy <= 0, energy, "energy is {}; it must be positive"),
        (energy > MAX_GEV, energy, "energy is {} GeV, above 10 TeV; check layout.energy_unit"),
        (
            deposit > 2 * energy + 1,
            deposit,
            "the hits hold {} GeV, far more than the particle had; check layout.hit_energy_unit "
            "and layout.energy_unit",
        ),
    ):
        refuse(path, raw, False, bad, values, why)

    identity = identity_of([number]) if "event" in given else identity_of_hits(events)
    columns = {
        "event": number,
        "split": assign_splits(identity, splits, seed),
        "deposit": deposit,
        "electron": (pdg != 2212).astype(np.int8),
        "true_energy": energy,
    }
    return Events(events.offsets, events.hits, columns)


def read_raw(path: Path, layout: FileLayout, labelled: bool) -> Iterator[Events]:
    return counted(path, read_root(path, LABELLED if labelled else HITS, layout))


def read_file(path: Path, layout: FileLayout, splits: Splits, seed: int) -> Iterator[Events]:
    return (_standardise(path, raw, layout, splits, seed) for raw in read_raw(path, layout, True))


def convert(
    output: Path, source: Path, layout: FileLayout, splits: Splits, seed: int, band: Band | None
) -> None:
    """With a `band`, only its events: another job takes the other band's."""
    chunks = read_file(source, layout, splits, seed)
    if band is not None:
        chunks = (c.take(np.flatnonzero(band_of(c.columns["true_energy"]) == band)) for c in chunks)
    write_events(output, chunks)


def draw_subset(output: Path, tables: list[Path], events: int, seed: int) -> None:
    """At random, because users' files often hold one species each. No event changes its split."""
    table = EventTable(tables)
    rows = np.sort(stream(seed, "subset").permutation(len(table))[:events])
    write_events(output, table.batches(rows, 10_000))
