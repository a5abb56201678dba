"""An event as `hitnet` sees it.

Each hit has a frame of its own: towards larger φ, towards the equator, and outwards. Numbers in
those frames do not change when the event is turned about the beam or mirrored in z. They do when
φ is mirrored, which the solenoid's field keeps from being an exact symmetry.
"""

import numpy as np
import torch
from torch import Tensor, nn

from calolab.arrays import Array
from calolab.nn.hit_tools import hottest, neighbourhoods, pick
from calolab.nn.hitnet import Description
from calolab.studies.antineutron.detector.grid import CELL_BOXES, HEIGHT, WIDTH
from calolab.targets.directions.sphere import unit_vectors

RADII = (0.1, 0.25, 0.7)  # chords of the unit sphere; a crystal is 0.05 wide
COUNTED_ABOVE_MEV = (0, 1, 2, 5, 10, 20, 50, 100, 200)
END_CAP_COSINE = 0.83


def _cell_frames() -> Array:
    left, top, right, bottom = CELL_BOXES.T
    outwards = unit_vectors(
        np.pi * ((left + right) / WIDTH - 1), np.pi * (top + bottom) / 2 / HEIGHT
    )
    east = np.cross([0, 0, 1], outwards)
    east /= np.linalg.norm(east, axis=1, keepdims=True)
    return np.stack([east, np.cross(east, outwards) * np.sign(outwards[:, 2:]), outwards], axis=1)


CELL_FRAMES = _cell_frames()
"""(6240, 3, 3): each row is an axis, and the last is the cell's direction."""


class Describer(nn.Module):
    frames: Tensor
    directions: Tensor
    radii: Tensor
    thresholds: Tensor

    def __init__(self, hits: int) -> None:
        super().__init__()
        self.hits = hits
        for name, values in {
            "frames": CELL_FRAMES,
            "directions": CELL_FRAMES[:, 2],
            "radii": RADII,
            "thresholds": COUNTED_ABOVE_MEV,
        }.items():
            tensor = torch.tensor(values, dtype=torch.float32).contiguous()
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, cell: Tensor, energy: Tensor) -> Description:
        """From padded hits (B, N)."""
        mev, directions = 1000 * energy, nn.functional.embedding(cell, self.directions)
        index, exists = hottest(energy, self.hits)
        frames = self.frames[cell.gather(1, index)]
        centres, into_frame = frames[:, :, 2], frames.transpose(2, 3)

        # Energy follows the hot hits, and its logarithm the soft ones.
        weights = torch.stack([mev, mev.log1p()], dim=-1)  # (B, N, 2)
        moments = weights[..., None] * nn.functional.pad(directions, (1, 0), value=1)[:, :, None]
        around = neighbourhoods(centres, directions, moments.flatten(2), self.radii)
        around = around.flatten(2).unflatten(2, (-1, 4))  # (B, K, 2 R, 4)
        sums = around[..., 0].clamp_min(0.01)
        shifts = around[..., 1:] @ into_frame[..., :2] / sums[..., None]

        whole = moments.sum(dim=1)  # (B, 2, 4)
        totals = whole[..., 0].clamp_min(0.01)
        centroids = whole[..., 1:] / totals[..., None]
        hot, height = pick(weights, index), centres[..., 2:].abs()
        hits = [
            hot[..., 1:],
            (hot[..., :1] / totals[:, None, :1]).sqrt(),
            height,
            (height > END_CAP_COSINE).float(),
            sums.log(),
            shifts.flatten(2),
            (frames.flatten(1, 2) @ centroids.transpose(1, 2)).unflatten(1, (-1, 3)).flatten(2),
        ]
        summary = [
            totals.log(),
            totals.sqrt(),
            centroids.norm(dim=-1),
            centroids[..., 2].abs(),
            (mev[:, None] > self.thresholds[:, None]).float().sum(dim=2).log1p(),
        ]

        seen = (frames.flatten(1, 2) @ centres.transpose(1, 2)).unflatten(
            1, (-1, 3)
        )  # (B, K, 3, K)
        chord = (2 - 2 * seen[:, :, 2:]).clamp_min(1e-4).sqrt()
        pairs = torch.cat([chord, (chord + 0.05).log(), seen[:, :, :2] / (chord + 0.15)], dim=2)
        hits_seen, whole_seen = torch.cat(hits, dim=-1), torch.cat(summary, dim=-1)
        return Description(hits_seen, pairs.transpose(2, 3), whole_seen, exists, frames)
