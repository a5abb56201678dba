"""From a simulated or a user's file to the event table.

Hits are `cell`, a row of detector.CENTRES_CM, and `energy` (GeV). Columns are `event`, `split`,
`deposit` (GeV) and the labels `electron` (1 or 0) and `true_energy` (GeV).
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.cells import sum_per_cell
from calolab.events.checks import refuse
from calolab.events.root import Branches, read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, EventTable, write_events
from calolab.herd.bands import band_of
from calolab.herd.detector import CENTRES_CM, CUBE_CM, INDICES, PITCH_CM, REACH
from calolab.herd.settings import Band, FileLayout
from calolab.progress import Progress
from calolab.seeds import stream
from calolab.settings import Splits

AXES = ("hit_x", "hit_y", "hit_z")
BRANCHES = Branches("events", (*AXES, "hit_e"), ("pdg", "energy"), ("event",))
IN_CM = {"mm": 0.1, "cm": 1.0, "m": 100.0}
IN_GEV = {"keV": 1e-6, "MeV": 1e-3, "GeV": 1.0, "TeV": 1e3}
MAX_GEV = 10_000  # ten times the top of the high band
TYPICAL_HIT_MAX_GEV = 5  # the median hit of a TeV shower holds under 0.1 GeV
ENOUGH_HITS = 20  # to judge a unit by
NO_CUBE = -1

# With a rim of empty sites, which take whatever lies further out.
_CUBE_AT = np.full((2 * REACH + 3,) * 3, NO_CUBE)
_CUBE_AT[tuple(INDICES.T + REACH + 1)] = np.arange(len(INDICES))


def _cells(path: Path, raw: Events, layout: FileLayout) -> Array:
    given = np.stack([raw.hits[name] for name in AXES], axis=1)
    position = (given - np.array(layout.origin)) * IN_CM[layout.length_unit]
    site = np.rint(position / PITCH_CM).clip(-REACH - 1, REACH + 1).astype(np.int64)
    cell = _CUBE_AT[tuple(site.T + REACH + 1)]
    beside = np.abs(position - site * PITCH_CM).max(axis=1) > CUBE_CM / 2 + 1e-3
    distance, hint = np.linalg.norm(position, axis=1), "check layout.length_unit and layout.origin"
    why = f"a hit {{}} cm from the centre lies in no cube; {hint}"
    refuse(path, raw, True, (cell == NO_CUBE) | beside, distance, why)
    if len(cell) >= ENOUGH_HITS:
        why = f"a hit is {{}} cm from the centre, and all are in the central cube; {hint}"
        refuse(path, raw, True, np.full(len(cell), not site.any()), distance, why)
    return cell


def standard_hits(path: Path, raw: Events, layout: FileLayout) -> Events:
    """One hit per cube, in our units. This needs no labels."""
    energy = raw.hits["hit_e"].astype(np.float64) * IN_GEV[layout.hit_energy_unit]
    refuse(path, raw, True, energy < 0, energy, "hit_e is {}; an energy cannot be negative")
    if len(energy) >= ENOUGH_HITS and np.median(energy) > TYPICAL_HIT_MAX_GEV:
        why = "hit_e is {} GeV, and most hits are as large; check layout.hit_energy_unit"
        refuse(path, raw, True, energy > TYPICAL_HIT_MAX_GEV, energy, why)
    return sum_per_cell(raw, _cells(path, raw, layout), energy, len(CENTRES_CM))


def _standardise(path: Path, raw: Events, layout: FileLayout, splits: Splits, seed: int) -> Events:
    events, given = standard_hits(path, raw, layout), raw.columns
    pdg, energy = given["pdg"], given["energy"].astype(np.float64) * IN_GEV[layout.energy_unit]
    deposit = events.sum(events.hits["energy"])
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

    number = given.get("event", given["entry"]).astype(np.int64)
    identity = identity_of([number]) if "event" in given else identity_of_hits(events)
    columns = {
        "event": number,
        "split": assign_splits(identity, splits, seed),
        "deposit": deposit,
        "electron": (pdg != 2212).astype(np.int8),
        "true_energy": energy,
    }
    return Events(events.offsets, events.hits, columns)


def read_file(path: Path, layout: FileLayout, splits: Splits, seed: int) -> Iterator[Events]:
    progress, done = Progress(None, "events"), 0
    for raw in read_root(path, BRANCHES, layout):
        yield _standardise(path, raw, layout, splits, seed)
        done += len(raw)
        progress.update(done)
    print(f"{path}: {done:,} events read")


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
