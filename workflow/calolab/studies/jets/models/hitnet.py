"""The hit network as a quark/gluon tagger."""

import torch
from torch import nn

from calolab.models.hitnet import HitNet
from calolab.nn.hitnet import Description
from calolab.studies.jets.inputs.hit_features import describe
from calolab.studies.jets.settings import HIT_BRANCHES, QUARK_OR_GLUON, Hitnet
from calolab.targets.classes.head import ClassHead
from calolab.training.network import Batch


class Model(HitNet):
    indices, values = HIT_BRANCHES[:2], HIT_BRANCHES[2:]

    def __init__(self, settings: Hitnet) -> None:
        super().__init__(settings, [ClassHead(QUARK_OR_GLUON, dtype=torch.float32)])

    def describe(self, hits: Batch) -> Description:
        return describe(hits, self.settings.hits)

    def add_head(self, head: nn.Sequential) -> None:
        self.head = nn.Sequential(nn.Dropout(self.settings.dropout), head)
