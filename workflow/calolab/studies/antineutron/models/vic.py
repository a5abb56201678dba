"""ViC (Figure 8c): RetinaNet's head for the position, and heat layers for the momentum."""

import torch
from torch import nn

from calolab.nn.heat import HeatStage
from calolab.studies.antineutron.networks.anchor_network import AnchorNetwork, AnchorOutputs
from calolab.studies.antineutron.settings import Vic
from calolab.training.network import Batch


class Model(AnchorNetwork):
    def __init__(self, settings: Vic) -> None:
        super().__init__(settings)
        channels, shape = self.widths[-1], self.shapes[len(self.widths) - 1]
        drop_paths = [settings.backbone.drop_path] * settings.momentum_layers
        self.momentum_layers = HeatStage(channels, *shape, settings.momentum_operator, drop_paths)
        self.momentum_output = nn.Linear(2 * channels, 1)
        nn.init.normal_(self.momentum_output.weight, std=0.01)

    def encode(self, batch: Batch) -> AnchorOutputs:
        stages = self.stages(batch)
        logits, deltas = self.position_head(self.pyramid(stages))
        heated = self.momentum_layers(stages[-1].permute(0, 2, 3, 1)).flatten(1, 2)
        # A mean alone is nearly all empty background, and learns slowly.
        pooled = torch.cat([heated.mean(dim=1), heated.max(dim=1).values], dim=1)
        # One momentum for the whole image, whichever anchor wins.
        return AnchorOutputs(logits, deltas, self.momentum_output(pooled).float().expand_as(logits))
