"""The hits that the network attends to, each with sums over those around it."""

import math

import torch
from torch import Tensor

from calolab.nn.hit_tools import hottest, neighbourhoods, pick
from calolab.studies.custom.features.shower import TINY, Shower

NEIGHBOURS = 256  # the hottest hits, so that the cost stops growing with an event's size


def chosen_hits(shower: Shower, count: int) -> tuple[Tensor, Tensor]:
    """Half are the hottest. The core's hits are much alike, so the rest favour the others."""
    first, exist = hottest(shower.energy, (count + 1) // 2)
    taken = torch.zeros_like(shower.energy).scatter_add(1, first, exist.float())
    rank = shower.energy * (1 + shower.across) * (1 - taken)
    second, more = hottest(rank, count // 2)
    return torch.cat([first, second], dim=1), torch.cat([exist, more], dim=1)


def waves(place: Tensor) -> Tensor:
    """Of places from −1 to 1. If the axes are angles, these hold a direction's components."""
    found = [f(math.pi * turns * place) for turns in (0.5, 1) for f in (torch.sin, torch.cos)]
    return torch.cat([place, *found], dim=-1)


def hit_features(shower: Shower, index: Tensor, half_extent: Tensor, size: float) -> Tensor:
    """(B, K, F)"""
    offsets = shower.place - shower.peak
    count = NEIGHBOURS  # a graph's must be fixed
    if not torch.compiler.is_exporting():
        count = min(count, shower.energy.shape[1])
    near, exists = hottest(shower.energy, count)
    around = pick(offsets, near)
    energy = (shower.energy.gather(1, near) * exists)[..., None]
    kinds = pick(shower.detectors, near)
    values = torch.cat([energy * around, energy, energy * kinds, energy.sign() * kinds], dim=2)
    radii = offsets.new_tensor([1.6, math.sqrt(1.6 * max(size, 3.5)), max(size, 3.5)])
    own = pick(offsets, index)
    sums = neighbourhoods(own, around, values, radii)
    moments, total, by_detector = sums.split([own.shape[2], 1, 2 * kinds.shape[2]], dim=3)
    shifts = (moments / (total + TINY) - own[:, :, None]) / radii[:, None]

    each = torch.stack([shower.energy, shower.along, shower.across], dim=2)
    hot, along, across = pick(each, index).split(1, dim=2)
    whole = shower.energy.sum(dim=1)[:, None, None] + TINY
    features = [
        (hot + 0.3).log(),
        (hot / whole).sqrt(),
        hot / (total[:, :, 0] + TINY),
        along.asinh(),
        across.log1p(),
        own.square().sum(dim=2, keepdim=True).log1p(),
        own.asinh(),
        waves(pick(shower.place, index) / half_extent),
        pick(shower.detectors, index),
        pick(shower.extras, index),
        (by_detector.relu() + 0.3).log().flatten(2),
        (total.relu() / whole[..., None]).sqrt().flatten(2),
        shifts.flatten(2),
    ]
    return torch.cat(features, dim=2)


def pair_features(place: Tensor) -> Tensor:
    """(B, K, K, D + 2), from places (B, K, D)."""
    offsets = place[:, None] - place[:, :, None]
    squares = offsets.square().sum(dim=3, keepdim=True)
    sides = offsets * (squares + 4).rsqrt()
    return torch.cat([sides, squares.log1p() / 3, 8 / (4 + squares)], dim=3)
