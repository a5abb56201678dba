"""A jet's totals as a point of a smooth space, in which a generator can move it.

Totals (regions, channels, 2) hold whole numbers of hits, and no energy where there is no hit.
Their point is the normal score of each count, blurred, and of each energy given that count.
"""

import torch
from torch import Tensor, nn

from calolab.studies.jets.sparse_generation.nested_grids import ORDER
from calolab.studies.jets.sparse_generation.normal_scores import NormalScores
from calolab.studies.jets.sparse_generation.zone_shares import REGIONS

SHAPE = (len(REGIONS), len(ORDER), 2)
SIZE = len(REGIONS) * len(ORDER) * 2


def log_slope(x: Tensor, y: Tensor) -> Tensor:
    """Of ln y against ln x along the first axis, where x is not zero."""
    dx, dy = (v.log().where(x > 0, torch.nan) for v in (x, y))
    dx, dy = (v - v.nanmean(dim=0) for v in (dx, dy))
    return (dx * dy).nansum(dim=0) / (dx.square().nansum(dim=0) + 1)


class TotalsSpace(nn.Module):
    trend: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.scores = NormalScores(SIZE)
        self.register_buffer("trend", torch.zeros(SHAPE[:2]))

    def smoothed(self, totals: Tensor) -> Tensor:
        hits, excess = totals.unbind(dim=-1)
        rest = excess.log() - self.trend * hits.log()
        blurred = hits + 0.99 * (torch.rand_like(hits) - 0.5)
        return torch.stack([blurred, rest.where(hits > 0, torch.nan)], dim=-1).flatten(1)

    def fit(self, totals: Tensor) -> None:
        self.trend.copy_(log_slope(*totals.unbind(dim=-1)))
        self.scores.fit(self.smoothed(totals))

    def points(self, totals: Tensor) -> Tensor:
        """(jets, SIZE), each column a unit Gaussian."""
        return self.scores(self.smoothed(totals))

    def totals(self, points: Tensor) -> Tensor:
        """The inverse. Gradients pass straight through the rounding."""
        blurred, rest = self.scores.values(points).view(-1, *SHAPE).unbind(dim=-1)
        hits = blurred.detach().round().abs() + (blurred - blurred.detach())
        return torch.stack([hits, rest.exp() * hits.clamp(min=1) ** self.trend * (hits > 0)], -1)
