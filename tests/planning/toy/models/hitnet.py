import torch
from calolab.studies.toy.settings import TARGETS

from calolab.models.hitnet import HitNet
from calolab.nn.hit_tools import hottest, pick
from calolab.nn.hitnet import Description


class Model(HitNet):
    targets, indices, values = TARGETS, (), ("e", "x", "y", "z")

    def describe(self, hits):
        every = torch.stack([hits[name] for name in self.values], dim=2)
        index, exists = hottest(hits["e"], self.settings.hits)
        hot = pick(every, index)
        return Description(hot, (hot[:, None] - hot[:, :, None]).abs(), every.sum(dim=1), exists)
