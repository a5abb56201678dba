"""The feature pyramid (Lin et al., 2017), as RetinaNet uses it."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional


class FeaturePyramid(nn.Module):
    def __init__(self, stage_widths: Sequence[int], width: int, extra_levels: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(nn.Conv2d(inputs, width, 1) for inputs in stage_widths)
        self.smoothers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in stage_widths)
        self.extras = nn.ModuleList(
            nn.Conv2d(width if level else stage_widths[-1], width, 3, stride=2, padding=1)
            for level in range(extra_levels)
        )

    def forward(self, stages: Sequence[Tensor]) -> list[Tensor]:
        """Maps of (batch, channels, height, width), from fine to coarse."""
        merged = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        for level in reversed(range(len(merged) - 1)):
            height, width = merged[level].shape[2:]
            coarser = functional.interpolate(merged[level + 1], scale_factor=2.0)
            merged[level] = merged[level] + coarser[:, :, :height, :width]
        levels = [smooth(level) for smooth, level in zip(self.smoothers, merged, strict=True)]
        x = stages[-1]
        for extra in self.extras:
            x = extra(x)
            levels.append(x)
        return levels
