"""`hitnet` for anti-neutrons: each hot hit votes for a direction; the event gives a momentum."""

import numpy as np
from torch import Tensor, nn

from calolab.events.table import Events
from calolab.models.hitnet import HitNet
from calolab.nn.hitnet import Description
from calolab.studies.antineutron.inputs.augmentation import disturb
from calolab.studies.antineutron.inputs.hit_features import Describer
from calolab.studies.antineutron.settings import DIRECTION, MOMENTUM, Hitnet
from calolab.targets.directions.head import DirectionHead
from calolab.targets.numbers.head import NumberHead
from calolab.training.network import Batch

STORED_ORDER = [
    1,
    4,
    0,
    2,
    3,
]  # where a model file has the direction's outputs, then the momentum's


class Model(HitNet):
    settings: Hitnet
    events_at_once = 64  # more would spill out of a core's cache

    def __init__(self, settings: Hitnet) -> None:
        heads = DirectionHead(DIRECTION), NumberHead(MOMENTUM, settings.momentum_weight)
        super().__init__(settings, heads)

    def add_own_parts(self) -> None:
        self.describer = Describer(self.settings.hits)

    def describe(self, hits: Batch) -> Description:
        return self.describer(hits["cell"], hits["energy"])

    def add_head(self, head: nn.Sequential) -> None:
        self.event_head = head

    def read_out(self, features: Tensor) -> Tensor:
        return self.event_head(features)[:, STORED_ORDER]

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        return disturb(events, self.settings.disturbed_share, rng)
