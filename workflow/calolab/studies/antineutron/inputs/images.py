"""Particle images, kept as hits and made dense a batch at a time on the network's device."""

import numpy as np
import torch
from torch import Tensor, nn

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.antineutron.detector.grid import CELL_BOXES, WIDTH
from calolab.studies.antineutron.inputs.particle_images import as_images
from calolab.training.network import Batch


def sparse_images(events: Events) -> Batch:
    hits = as_images(events).hits
    return {
        "hit_counts": torch.from_numpy(events.counts),
        "plane": torch.from_numpy(3 * events.owner + hits["channel"]),
        "cell": torch.from_numpy(hits["cell"].astype(np.int64)),
        "brightness": torch.tensor(hits["brightness"]),
    }


def _coverage(start: Array, stop: Array) -> tuple[Array, Array]:
    """For spans along one axis: the pixels that each touches, and the share of each."""
    first = np.floor(start).astype(np.int64)
    pixels = first[:, None] + np.arange(int((np.ceil(stop) - first).max()))
    share = np.minimum(pixels + 1, stop[:, None]) - np.maximum(pixels, start[:, None])
    return np.where(share > 0, pixels, first[:, None]), share.clip(0)


class Painter(nn.Module):
    """Paints Table I's cells. A narrower image is the 960 × 480 one, averaged over blocks."""

    pixels: Tensor
    shares: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.height = width, width // 2
        left, top, right, bottom = (CELL_BOXES * width / WIDTH).T
        (columns, across), (rows, down) = _coverage(left, right), _coverage(top, bottom)
        pixels = torch.from_numpy(rows[:, :, None] * width + columns[:, None]).flatten(1)
        shares = torch.from_numpy(down[:, :, None] * across[:, None]).flatten(1).float()
        self.register_buffer("pixels", pixels, persistent=False)  # (6240, most pixels of a cell)
        self.register_buffer("shares", shares, persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        """(events, 3, height, width): red, green and blue from 0 to 1."""
        events, area = len(batch["hit_counts"]), self.height * self.width
        places = batch["plane"][:, None] * area + self.pixels[batch["cell"]]
        values = batch["brightness"][:, None] * self.shares[batch["cell"]]
        images = values.new_zeros(events * 3 * area).index_add_(0, places.ravel(), values.ravel())
        return images.view(events, 3, self.height, self.width)
