"""Anti-neutrons in `calolab predict` and `calolab export`."""

import numpy as np

from calolab.antineutron import convert, grid
from calolab.antineutron.settings import Antineutron
from calolab.apply.doubts import Doubt, Outside, cell_threshold, deposit
from calolab.apply.task import CellTask
from calolab.arrays import Array
from calolab.events.cells import IN_GEV


class Task(CellTask):
    study, shipped, branches = "antineutron", "hitnet", convert.HITS
    converter = convert
    settings: Antineutron

    def doubts(self) -> list[Doubt]:
        return [
            cell_threshold(self.settings.simulation.threshold_mev),
            Outside("the energy in GeV", 0.01, 3.1, deposit),
            Outside("the number of hits", 0, 400, lambda events: events.counts),
        ]

    def made_up_hits(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        layout, spread = self.settings.layout, rng.exponential(25, count)
        x, y = np.array([[700], [160]]) + spread * rng.normal(size=(2, count))
        left, top, right, bottom = grid.CELL_BOXES[grid.cell_at(x % grid.WIDTH, y)].T
        in_radians = convert.IN_RADIANS[layout.angle_unit]
        gev = 0.001 + rng.exponential(0.5, count) / (1 + spread) / np.sqrt(1 + count)
        return {
            "m_eng": gev / IN_GEV[layout.hit_energy_unit],
            "m_phi": np.pi * ((left + right) / grid.WIDTH - 1) / in_radians,
            "m_the": np.pi * (top + bottom) / 2 / grid.HEIGHT / in_radians,
        }
