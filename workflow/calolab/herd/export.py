"""From hits' positions to cubes, inside the ONNX graph."""

import numpy as np
import torch
from torch import Tensor

from calolab.apply.graph import CellReader
from calolab.events.checks import ENOUGH_HITS
from calolab.herd.convert import CUBE_AT, IN_CM, MEAN_HIT_GEV, NO_CUBE
from calolab.herd.detector import CENTRES_CM, CUBE_CM, PITCH_CM, REACH
from calolab.herd.settings import Herd
from calolab.training.network import Batch


class Reader(CellReader):
    origin: Tensor
    in_cm: Tensor
    pitch: Tensor
    cube_at: Tensor

    def __init__(self, settings: Herd) -> None:
        super().__init__(len(CENTRES_CM), layout := settings.layout)
        self.keep(origin=np.array(layout.origin, float), in_cm=IN_CM[layout.length_unit])
        self.keep(pitch=PITCH_CM, cube_at=CUBE_AT)

    def forward(self, x: Tensor, y: Tensor, z: Tensor, hit_e: Tensor) -> tuple[Batch, Tensor]:
        position = (torch.stack([x, y, z], dim=1) - self.origin) * self.in_cm
        site = (position / self.pitch).round().clamp(-REACH - 1, REACH + 1)
        beside = ((position - site * self.pitch).abs() > CUBE_CM / 2 + 1e-3).any(dim=1)
        cube = self.cube_at[(site.long() + REACH + 1).unbind(dim=1)]
        cell, energy, faulty = self.summed(torch.where(beside, NO_CUBE, cube), hit_e)

        lit, cubes = hit_e > 0, (energy > 0).sum()
        in_metres = (lit.sum() >= ENOUGH_HITS) & ~(lit[:, None] & (site != 0)).any()
        in_mev = energy.sum() > MEAN_HIT_GEV[1] * cubes
        return self.inputs(cell, energy), faulty | in_metres | in_mev
