"""The Particle Transformer (Qu, Li and Qian, 2022) from weaver-core, with hits as particles."""

import torch
from torch import Tensor
from weaver.nn.model.ParticleTransformer import ParticleTransformer

from calolab.studies.antineutron.networks.cloud_network import FEATURES, Cloud, CloudNetwork
from calolab.studies.antineutron.settings import Part

SPEED = 0.9999
"""Of a hit, in c. At 1, the logarithm of a hit's own mass would be that of a rounding error."""


class Model(CloudNetwork):
    def __init__(self, settings: Part) -> None:
        super().__init__(settings, settings.width)
        dropouts = ("dropout", "attn_dropout", "activation_dropout")
        self.body = ParticleTransformer(
            FEATURES,
            embed_dims=(settings.width, 4 * settings.width, settings.width),
            pair_embed_dims=settings.pair_widths,
            num_heads=settings.heads,
            num_layers=settings.layers,
            num_cls_layers=settings.class_layers,
            block_params=dict.fromkeys(dropouts, settings.dropout),
            fc_params=None,
            trim=False,  # it would cut a batch to its longest event
        )

    def summarise(self, cloud: Cloud) -> Tensor:
        energy = cloud.energy[..., None]
        four_momenta = torch.cat([SPEED * energy * cloud.direction, energy], dim=2)
        return self.body(cloud.features.mT, four_momenta.mT, cloud.present[:, None])
