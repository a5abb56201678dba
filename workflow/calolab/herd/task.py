"""HERD's showers in `calolab predict` and `calolab export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calolab.apply.doubts import Doubt, Outside, cell_threshold, deposit
from calolab.apply.task import CellTask, Predictor
from calolab.arrays import Array
from calolab.events.cells import IN_GEV
from calolab.herd import convert, scoring
from calolab.herd.bands import RANGE_GEV
from calolab.herd.detector import PITCH_CM
from calolab.herd.settings import Herd
from calolab.settings import Device

if TYPE_CHECKING:
    from calolab.training.network import Network


class Task(CellTask):
    study, shipped, branches = "herd", "combined", convert.HITS
    converter = convert
    settings: Herd

    def doubts(self) -> list[Doubt]:
        return [
            cell_threshold(self.settings.simulation.threshold_mev),
            Outside("the deposit in GeV", 0, RANGE_GEV["high"][1], deposit),
        ]

    def made_up_hits(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        layout, depth = self.settings.layout, rng.gamma(4, 4, (count, 1))
        position = (depth - 20) * [0.3, -0.5, -0.8] + 0.15 * depth * rng.normal(size=(count, 3))
        centres = np.rint(position / PITCH_CM).clip(-7, 7) * PITCH_CM
        given = centres / convert.IN_CM[layout.length_unit] + layout.origin
        energy = (0.011 + rng.exponential(0.03, count)) / IN_GEV[layout.hit_energy_unit]
        return dict(zip(self.branches.per_hit, (*given.T, energy), strict=True))

    def predictor(self, model: Path, device: Device) -> Predictor:
        return scoring.load_scorer(model, device)

    def hit_network(self, model: Path) -> Network:
        return scoring.hit_network(model)
