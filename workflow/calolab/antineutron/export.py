"""From hits' directions to crystals, inside the ONNX graph."""

import numpy as np
import torch
from torch import Tensor

from calolab.antineutron import grid
from calolab.antineutron.convert import IN_RADIANS, MAX_GEV, ROUNDING
from calolab.antineutron.settings import Antineutron
from calolab.apply.graph import CellReader
from calolab.training.network import Batch


class Reader(CellReader):
    in_radians: Tensor
    pi: Tensor
    first_cell: Tensor
    cell_width: Tensor

    def __init__(self, settings: Antineutron) -> None:
        super().__init__(grid.CELLS, settings.layout)
        rows = np.arange(grid.HEIGHT)
        self.keep(
            in_radians=IN_RADIANS[settings.layout.angle_unit],
            pi=np.pi,
            first_cell=grid.cell_at(0 * rows, rows),
            cell_width=grid.RING_WIDTH[grid.ring_at(rows)],
        )

    def forward(self, m_eng: Tensor, m_phi: Tensor, m_the: Tensor) -> tuple[Batch, Tensor]:
        phi, theta = m_phi * self.in_radians, m_the * self.in_radians
        x = ((phi + self.pi) / (2 * self.pi) * grid.WIDTH).floor().long() % grid.WIDTH
        row = (theta / self.pi * grid.HEIGHT).clamp(0, grid.HEIGHT - 1).long()
        first = self.first_cell[row]
        # A θ out of range has been moved to a pole, where no crystal is.
        found = (first >= 0) & (phi >= -self.pi - ROUNDING) & (phi <= 2 * self.pi + ROUNDING)
        cell = torch.where(found, first + x // self.cell_width[row], grid.NO_CELL)
        cell, energy, faulty = self.summed(cell, m_eng)
        return self.inputs(cell, energy), faulty | (energy > MAX_GEV).any()
