"""ViC: a vHeatK backbone, RetinaNet for the position and heat layers for the momentum.

Boxes, anchors and strides are in pixels of the 960 × 480 image whatever size is painted, so a
shrunken network has the same ones in degrees.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from calolab.antineutron.grid import HEIGHT, MIRRORED_CELLS, WIDTH, pseudo_boxes
from calolab.antineutron.images import Painter, sparse_images
from calolab.antineutron.settings import Vic
from calolab.antineutron.sphere import degrees_between, unit_vectors
from calolab.events.table import Events
from calolab.nn.heat import HeatStage
from calolab.nn.pyramid import FeaturePyramid
from calolab.nn.retina import RetinaHead, make_anchors
from calolab.nn.vheat import VHeat
from calolab.training.network import Batch, Network

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BASE_MOMENTUM_GEV = 1.0  # equation 5


def _angles(x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Equation 1, inverted."""
    return 2 * math.pi * x / WIDTH - math.pi, math.pi * (y / HEIGHT).clamp(0, 1)


class Model(Network):
    settings: Vic
    mean: Tensor
    std: Tensor

    def __init__(self, settings: Vic) -> None:
        super().__init__(settings)
        body, neck = settings.backbone, settings.pyramid
        self.painter = Painter(settings.image_width)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None])
        self.register_buffer("std", torch.tensor(IMAGENET_STD)[:, None, None])
        self.backbone = VHeat(
            (self.painter.height, self.painter.width),
            body.widths,
            body.depths,
            k_from_features=body.operator == "hco_k",
            stem_stride=body.stem_stride,
            drop_path=body.drop_path,
        )

        used = slice(-neck.stages, None)
        self.stage_norms = nn.ModuleList(nn.LayerNorm(width) for width in body.widths[used])
        self.pyramid = FeaturePyramid(body.widths[used], neck.width, neck.extra_levels)
        shapes = self.backbone.shapes[used]
        for _ in range(neck.extra_levels):
            shapes.append((math.ceil(shapes[-1][0] / 2), math.ceil(shapes[-1][1] / 2)))
        finest = self.backbone.strides[used][0] * WIDTH / settings.image_width
        anchors = make_anchors(shapes, [finest * 2**level for level in range(len(shapes))])
        self.position_head = RetinaHead(neck.width, neck.head_convolutions, anchors, period=WIDTH)

        channels, drop_paths = body.widths[-1], [body.drop_path] * settings.momentum_layers
        self.momentum_layers = HeatStage(channels, *self.backbone.shapes[-1], True, drop_paths)
        self.momentum_output = nn.Linear(2 * channels, 1)
        nn.init.normal_(self.momentum_output.weight, std=0.01)

    @property
    def events_at_once(self) -> int:
        return min(self.settings.batch_size, 16)  # the paper's 128 are shared among eight cards

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        """The paper's one augmentation: φ → −φ, half of the time."""
        flip, cell, phi = (
            rng.random(len(events)) < 0.5,
            events.hits["cell"],
            events.columns["true_phi"],
        )
        hits = events.hits | {"cell": np.where(flip[events.owner], MIRRORED_CELLS[cell], cell)}
        return Events(
            events.offsets, hits, events.columns | {"true_phi": np.where(flip, -phi, phi)}
        )

    def batch(self, events: Events) -> Batch:
        batch, labels = sparse_images(events), events.columns
        if "true_phi" in labels:
            boxes = pseudo_boxes(labels["true_phi"], labels["true_theta"], self.settings.box_cells)
            batch["boxes"] = torch.tensor(boxes, dtype=torch.float32)
            batch["momentum"] = torch.tensor(labels["true_momentum"], dtype=torch.float32)
        return batch

    def detect(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Anchor logits, box corrections, and ln(p / p_base) for each image."""
        stages = self.backbone((images - self.mean) / self.std)[-len(self.stage_norms) :]
        stages = [norm(stage) for norm, stage in zip(self.stage_norms, stages, strict=True)]
        logits, deltas = self.position_head(self.pyramid([s.permute(0, 3, 1, 2) for s in stages]))
        heated = self.momentum_layers(stages[-1]).flatten(1, 2)  # (batch, places, channels)
        # A mean alone is nearly all empty background, and learns slowly.
        pooled = torch.cat([heated.mean(dim=1), heated.max(dim=1).values], dim=1)
        return logits, deltas, self.momentum_output(pooled).squeeze(1).float()

    def _losses(self, outputs: tuple[Tensor, ...], boxes: Tensor, momentum: Tensor) -> Batch:
        logits, deltas, log_momentum = outputs
        focal, box = self.position_head.loss(logits, deltas, boxes)
        # Unweighted, this aims at the median of p. Weighted by 1/p, it aims at the lowest mRE.
        weight = (BASE_MOMENTUM_GEV / momentum) ** self.settings.slow_event_power
        log_error = (weight * (log_momentum - (momentum / BASE_MOMENTUM_GEV).log()).abs()).mean()
        total = focal + box + self.settings.momentum_weight * log_error
        return {"loss": total, "focal": focal, "box": box, "log_momentum": log_error}

    def _estimates(self, outputs: tuple[Tensor, ...]) -> Batch:
        logits, deltas, log_momentum = outputs
        x, y, confidence = self.position_head.best_centres(logits, deltas)
        phi, theta = _angles(x, y)
        momentum = BASE_MOMENTUM_GEV * log_momentum.exp()
        return {"phi": phi, "theta": theta, "momentum": momentum, "confidence": confidence}

    def loss(self, batch: Batch) -> Batch:
        return self._losses(self.detect(self.painter(batch)), batch["boxes"], batch["momentum"])

    def predict(self, batch: Batch) -> Batch:
        return self._estimates(self.detect(self.painter(batch)))

    def validation_terms(self, batch: Batch) -> Batch:
        outputs = self.detect(self.painter(batch))
        found, boxes, momentum = self._estimates(outputs), batch["boxes"], batch["momentum"]
        directions = (
            unit_vectors(phi.cpu().numpy(), theta.cpu().numpy())
            for phi, theta in ((found["phi"], found["theta"]), _angles(boxes[:, 0], boxes[:, 1]))
        )
        return self._losses(outputs, boxes, momentum) | {
            "mab_deg": torch.tensor(np.mean(degrees_between(*directions))),
            "mre_pct": 100 * (found["momentum"] / momentum - 1).abs().mean(),
        }
