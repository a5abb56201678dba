"""The Energy Flow Network (Komiske, Metodiev and Thaler, 2019): F(Σ zᵢ Φ(p̂ᵢ)).

Φ sees a hit's geometry alone, and z is its share of the energy. F also gets the total energy.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from calolab.studies.antineutron.networks.cloud_network import (
    GEOMETRY_FEATURES,
    Cloud,
    CloudNetwork,
)
from calolab.studies.antineutron.settings import Efn


def _mlp(*widths: int) -> nn.Sequential:
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        linear = nn.Linear(inputs, outputs)
        nn.init.kaiming_uniform_(linear.weight)
        layers.append(linear).append(nn.ReLU())
    return layers


class Model(CloudNetwork):
    def __init__(self, settings: Efn) -> None:
        super().__init__(settings, settings.event_widths[-1])
        self.per_hit = _mlp(GEOMETRY_FEATURES, *settings.hit_widths)
        self.per_event = _mlp(settings.hit_widths[-1] + 1, *settings.event_widths)

    def summarise(self, cloud: Cloud) -> Tensor:
        total = cloud.energy.sum(dim=1, keepdim=True)
        filters = self.per_hit(cloud.features[..., :GEOMETRY_FEATURES])
        latent = ((cloud.energy / total)[:, None] @ filters)[:, 0]
        return self.per_event(torch.cat([latent, total.log()], dim=1))
