"""The vHeat and vHeatK backbones."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from calolab.nn.heat import Convolution, HeatStage, Operator


class VHeat(nn.Module):
    """Stages of heat layers, each at half the resolution of the last.

    `shapes` gives the height and width of each stage's features.
    """

    def __init__(
        self,
        shapes: Sequence[tuple[int, int]],
        widths: Sequence[int],
        depths: Sequence[int],
        operator: Operator,
        stem_stride: int = 4,
        drop_path: float = 0.0,
    ) -> None:
        super().__init__()
        stem = nn.Sequential(
            Convolution(3, widths[0] // 2, stride=min(stem_stride, 2)),
            nn.LayerNorm(widths[0] // 2, eps=1e-6),
            nn.GELU(),
            Convolution(widths[0] // 2, widths[0], stride=max(stem_stride // 2, 1)),
            nn.LayerNorm(widths[0], eps=1e-6),
        )
        self.entries = nn.ModuleList([stem]).extend(
            nn.Sequential(Convolution(before, after, stride=2, bias=False), nn.LayerNorm(after))
            for before, after in pairwise(widths)
        )
        rates = torch.linspace(0, drop_path, sum(depths)).split(list(depths))
        self.stages = nn.ModuleList(
            HeatStage(channels, *shape, operator, stage_rates.tolist())
            for channels, shape, stage_rates in zip(widths, shapes, rates, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """(batch, 3, height, width) to each stage's features, with their channels last."""
        x, features = images.permute(0, 2, 3, 1).contiguous(), []
        for entry, stage in zip(self.entries, self.stages, strict=True):
            x = stage(entry(x))
            features.append(x)
        return features
