"""From a list of pixels in any order to a jet's hits, inside the ONNX graph."""

import torch
from torch import Tensor

from calolab.apply.graph import HitReader, sum_per_cell
from calolab.jets.grid import CHANNELS, SIDE
from calolab.jets.settings import Jets
from calolab.jets.units import PLAUSIBLE_GEV
from calolab.training.network import Batch


class Reader(HitReader):
    unit_gev: Tensor

    def __init__(self, settings: Jets) -> None:
        super().__init__()
        self.unit_is_stated = settings.unit_gev is not None
        self.keep(unit_gev=float(settings.unit_gev or 1))

    def forward(self, ieta: Tensor, iphi: Tensor, *given: Tensor) -> tuple[Batch, Tensor]:
        row, column = (index.clamp(0, SIDE - 1).long() for index in (ieta, iphi))
        faulty = ((row != ieta) | (column != iphi)).any()
        gev = [(values * self.unit_gev).clamp(min=0) for values in given]
        pixel, sums = sum_per_cell(row * SIDE + column, gev, SIDE * SIDE)
        if not self.unit_is_stated:
            total = torch.cat(sums).sum()
            faulty = faulty | (total < PLAUSIBLE_GEV[0]) | (total > PLAUSIBLE_GEV[1])
        hits = {"ieta": pixel // SIDE, "iphi": pixel % SIDE}
        return hits | dict(zip(CHANNELS, sums, strict=True)), faulty
