"""Multi-scale deformable attention and its layers (Zhu et al., Deformable DETR, 2021).

Positions are shares of the image's width and height. The maps of all levels travel as one
sequence, (batch, places, channels), from fine to coarse and row by row.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

Shapes = Sequence[tuple[int, int]]


class DeformableAttention(nn.Module):
    """Each head of a query reads a few points of each level, around the query's reference."""

    def __init__(self, width: int, heads: int, points: int, shapes: Shapes) -> None:
        super().__init__()
        self.shapes, self.layout = shapes, (heads, len(shapes), points)
        self.offsets = nn.Linear(width, 2 * math.prod(self.layout))
        self.weights = nn.Linear(width, math.prod(self.layout))
        self.values, self.output = nn.Linear(width, width), nn.Linear(width, width)

        # At first each head looks along a ray of its own, and weighs its points alike.
        angle = 2 * math.pi * torch.arange(heads) / heads
        rays = torch.stack([angle.cos(), angle.sin()], dim=1)
        rays = rays / rays.abs().amax(dim=1, keepdim=True)
        steps = rays[:, None, None] * torch.arange(1, points + 1)[:, None]
        self.offsets.bias = nn.Parameter(steps.expand(*self.layout, 2).flatten().clone())
        for parameter in (self.offsets.weight, self.weights.weight, self.weights.bias):
            nn.init.zeros_(parameter)

    def forward(self, queries: Tensor, centres: Tensor, units: Tensor, maps: Tensor) -> Tensor:
        """`centres` is (..., queries, 2). `units`, (..., queries, levels, 2), scales offsets."""
        (batch, count, width), heads = queries.shape, self.layout[0]
        offsets = self.offsets(queries).float().unflatten(2, (*self.layout, 2))
        places = centres[..., None, None, None, :] + offsets * units[..., None, :, None, :]
        grids = (2 * places - 1).transpose(1, 2).flatten(0, 1)  # (batch × heads, queries, ...)
        weights = self.weights(queries).unflatten(2, (heads, -1)).softmax(dim=3)
        weights = weights.transpose(1, 2).reshape(batch * heads, 1, count, *self.layout[1:])

        values = (
            self.values(maps).float().transpose(1, 2).reshape(batch * heads, width // heads, -1)
        )
        read = values.new_zeros(())
        for level, flat in enumerate(values.split([math.prod(s) for s in self.shapes], dim=2)):
            image = flat.unflatten(2, self.shapes[level])
            points = functional.grid_sample(image, grids[:, :, level], align_corners=False)
            read = read + (points * weights[:, :, :, level]).sum(dim=3)
        return self.output(read.reshape(batch, width, count).transpose(1, 2))


class DeformableLayer(nn.Module):
    """Deformable attention and an MLP, each with a shortcut and then a norm."""

    def __init__(self, width: int, heads: int, points: int, feedforward: int, shapes: Shapes):
        super().__init__()
        self.attention = DeformableAttention(width, heads, points, shapes)
        self.mlp = nn.Sequential(
            nn.Linear(width, feedforward), nn.ReLU(), nn.Linear(feedforward, width)
        )
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(
        self, x: Tensor, position: Tensor, centres: Tensor, units: Tensor, maps: Tensor
    ) -> Tensor:
        x = self.norm1(x + self.attention(x + position, centres, units, maps))
        return self.norm2(x + self.mlp(x))
