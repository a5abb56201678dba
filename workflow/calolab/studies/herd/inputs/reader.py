"""HERD's showers from hits with positions.

Hits are `cell`, a row of cubes.CENTRES_CM, and `energy` (GeV). Columns are `event`, `split`,
`deposit` (GeV) and the labels `electron` (1 or 0) and `true_energy` (GeV).
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from calolab.arrays import Array
from calolab.events.cells import IN_GEV
from calolab.events.checks import ENOUGH_HITS, Source, refuse
from calolab.events.formats.branches import Branches
from calolab.events.reader import CellReader
from calolab.events.table import Events
from calolab.studies.herd.detector.bands import band_of
from calolab.studies.herd.detector.cubes import CENTRES_CM, CUBE_CM, INDICES, PITCH_CM, REACH
from calolab.studies.herd.settings import Band, FileLayout

AXES = ("hit_x", "hit_y", "hit_z")
IN_CM = {"mm": 0.1, "cm": 1.0, "m": 100.0}
MAX_GEV = 10_000  # ten times the top of the high band
TYPICAL_HIT_MAX_GEV = 5  # the median hit of a TeV shower holds under 0.1 GeV
MEAN_HIT_GEV = (1e-3, 20)  # a proton that only ionises leaves 0.03 in a cube, a TeV electron 1.5
NO_CUBE = -1
SELECT = "Leave other particles out with --set 'herd.select.pdg=[11,-11,2212]'"

# With a rim of empty sites, which take whatever lies further out.
CUBE_AT = np.full((2 * REACH + 3,) * 3, NO_CUBE)
CUBE_AT[tuple(INDICES.T + REACH + 1)] = np.arange(len(INDICES))


class Reader(CellReader):
    branches = Branches("events", (*AXES, "hit_e"), ("pdg", "energy"), (), ("event",), ("hit_e",))
    energy_branch, cells = "hit_e", len(CENTRES_CM)
    layout: FileLayout = FileLayout()
    band: Band | None = None
    """If given, a table holds only its events: another job takes the other band's."""

    def cell_of(self, source: Source, raw: Events) -> Array:
        layout = self.layout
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
            refuse(source, raw, True, outside, distance, why)
            why = f"a hit is {{}} cm from the centre, and all are in the central cube; {hint}"
            refuse(source, raw, True, ~outside, distance, why)
        return cell

    def check_scale(self, source: Source, events: Events) -> None:
        energy, hint = events.hits["energy"], "check layout.hit_energy_unit"
        if not len(energy):
            return
        # The mean too, since in a file with no threshold most hits are tiny in any unit.
        mean, hot = energy.mean(), energy > TYPICAL_HIT_MAX_GEV
        enough = len(energy) >= ENOUGH_HITS
        if (enough and 2 * np.count_nonzero(hot) > len(hot)) or mean > MEAN_HIT_GEV[1]:
            why = f"hit_e is {{}} GeV, and the mean of all cubes {mean:.3g} GeV; {hint}"
            refuse(source, events, True, hot, energy, why)
        if (
            enough
            and mean < MEAN_HIT_GEV[0]
            and np.median(events.sum(energy)[events.counts > 0]) < 1
        ):
            why = f"hit_e is {{}} GeV, and the mean of all cubes only {mean:.3g} GeV; {hint}"
            refuse(source, events, True, energy < MEAN_HIT_GEV[0], energy, why)

    def labels(self, source: Source, raw: Events, events: Events) -> dict[str, Array]:
        pdg, deposit = raw.columns["pdg"], events.sum(events.hits["energy"])
        energy = raw.columns["energy"].astype(np.float64) * IN_GEV[self.layout.energy_unit]
        for bad, values, why in (
            (
                ~np.isin(pdg, (11, -11, 2212)),
                pdg,
                "pdg is {}; it must be 11, -11 or 2212. " + SELECT,
            ),
            (energy <= 0, energy, "energy is {}; it must be positive"),
            (energy > MAX_GEV, energy, "energy is {} GeV, above 10 TeV; check layout.energy_unit"),
            (
                deposit > 2 * energy + 1,
                deposit,
                "the hits hold {} GeV, far more than the particle had; "
                "check layout.hit_energy_unit and layout.energy_unit",
            ),
        ):
            refuse(source, raw, False, bad, values, why)
        return {
            "deposit": deposit,
            "electron": (pdg != 2212).astype(np.int8),
            "true_energy": energy,
        }

    def table_of(self, *arguments: Any, **options: Any) -> Iterator[Events]:
        for events in super().table_of(*arguments, **options):
            inside = np.flatnonzero(band_of(events.columns["true_energy"]) == self.band)
            yield events if self.band is None else events.take(inside)
