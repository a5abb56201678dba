"""The vHeat and vHeatK backbones."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from calolab.nn.heat import Convolution, HeatStage


class VHeat(nn.Module):
    """Stages of heat layers, each at half the resolution of the last.

    `strides` gives each stage's stride in pixels, and `shapes` its height and width.
    """

    def __init__(
        self,
        image_shape: tuple[int, int],
        widths: Sequence[int],
        depths: Sequence[int],
        k_from_features: bool,
        stem_stride: int = 4,
        drop_path: float = 0.0,
    ) -> None:
        super().__init__()
        self.strides = [stem_stride * 2**stage for stage in range(len(widths))]
        height, width = image_shape
        self.shapes = [(math.ceil(height / s), math.ceil(width / s)) for s in self.strides]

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
            HeatStage(channels, *shape, k_from_features, stage_rates.tolist())
            for channels, shape, stage_rates in zip(widths, self.shapes, rates, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """(batch, 3, height, width) to each stage's features, with their channels last."""
        x, features = images.permute(0, 2, 3, 1).contiguous(), []
        for entry, stage in zip(self.entries, self.stages, strict=True):
            x = stage(entry(x))
            features.append(x)
        return features

    def load_authors_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Load weights that have the keys of the vHeat and ViC authors' checkpoints."""
        renames = [
            (r"^patch_embed\.conv1", "entries.0.0"),
            (r"^patch_embed\.norm1\.1", "entries.0.1"),
            (r"^patch_embed\.conv2", "entries.0.3"),
            (r"^patch_embed\.norm2\.1", "entries.0.4"),
            (r"^freq_embed\.(\d+)", r"stages.\1.frequency_embedding"),
            (r"^layers\.(\d+)\.(\d+)\.(?=[a-z])", r"stages.\1.layers.\2."),
            (r"\.mlp\.", "."),
            (r"\.to_k\.0", ".to_k"),
        ]
        # They keep each downsampling at the end of the stage before it.
        renames += [(rf"^layers\.{i}\.\d+", f"entries.{i + 1}") for i in range(len(self.stages))]
        renamed = {}
        for key, tensor in weights.items():
            for pattern, replacement in renames:
                key = re.sub(pattern, replacement, key)
            renamed[key] = tensor.flatten(1) if tensor.shape[2:] == (1, 1) else tensor
        self.load_state_dict(renamed)
