"""ResNet, ConvNeXt and Swin from timm, at any size, giving their stages as `VHeat` does."""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from calolab.nn.heat import CHANNELS_PER_HEAD

IMAGENET_MODELS = {
    "resnet": "resnet50.a1_in1k",
    "convnext": "convnext_tiny.fb_in1k",
    "swin": "swin_tiny_patch4_window7_224.ms_in1k",
}
PUBLISHED_STEM_STRIDE = 4
BOTTLENECK_EXPANSION = 4


class TimmBackbone(nn.Module):
    """`shapes` gives the height and width of each stage's features. Only `download` goes online."""

    def __init__(
        self,
        family: str,
        shapes: Sequence[tuple[int, int]],
        widths: Sequence[int],
        depths: Sequence[int],
        stem_stride: int,
        drop_path: float,
        window: int,
        download: bool = False,
    ) -> None:
        import timm  # takes seconds, which a job with another backbone is spared

        super().__init__()
        self.shapes, self.channels_last = shapes, family == "swin"
        # Patches would drop the last rows of an image that they do not tile.
        self.height, self.width = (
            size * stem_stride * 2 ** (len(widths) - 1) for size in shapes[-1]
        )

        stages = range(len(widths))
        options: dict[str, Any] = {"out_indices": tuple(stages)}
        if family == "resnet":
            options = {
                "out_indices": tuple(stage + 1 for stage in stages),  # 0 is the stem
                "channels": tuple(width // BOTTLENECK_EXPANSION for width in widths),
                "layers": tuple(depths),
            }
        elif family == "convnext":
            # timm builds four stages, and drops those after the last that we ask for.
            unused = 4 - len(widths)
            options["dims"] = (*widths, *[widths[-1]] * unused)
            options["depths"] = (*depths, *[0] * unused)
            options["ls_init_value"] = 1.0  # as its authors train detectors
        else:
            options |= {
                "img_size": (self.height, self.width),
                "patch_size": stem_stride,
                "embed_dim": widths[0],
                "depths": tuple(depths),
                "num_heads": tuple(math.gcd(w, max(1, w // CHANNELS_PER_HEAD)) for w in widths),
                "window_size": window,
            }
        body: Any = timm.create_model(
            IMAGENET_MODELS[family],
            download,
            features_only=True,
            drop_path_rate=drop_path,
            **options,
        )

        if stem_stride != PUBLISHED_STEM_STRIDE and family == "resnet":
            body.conv1.stride, body.maxpool = (stem_stride, stem_stride), nn.Identity()
        if stem_stride != PUBLISHED_STEM_STRIDE and family == "convnext":
            body.stem_0 = nn.Conv2d(3, widths[0], stem_stride, stem_stride)
        self.body = body

    def forward(self, images: Tensor) -> list[Tensor]:
        """(batch, 3, height, width) to each stage's features, with their channels last."""
        margins = (0, self.width - images.shape[3], 0, self.height - images.shape[2])
        return [
            (stage if self.channels_last else stage.permute(0, 2, 3, 1))[:, :height, :width]
            for stage, (height, width) in zip(
                self.body(functional.pad(images, margins)), self.shapes, strict=True
            )
        ]
