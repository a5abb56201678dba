"""Jets as k-nearest-neighbour graphs on their hottest pixels."""

import torch
from torch import Tensor

from calolab.studies.jets.detector.grid import HDF5_UNIT_GEV, SIDE

FAR = 2**30


def hottest(jet: Tensor, pixel: Tensor, gev: Tensor, counts: Tensor, nodes: int) -> Tensor:
    """(jets, ≤ nodes): the rows of each jet's hottest hits, and -1 where it has too few."""
    # A tower's 25 pixels tie, so their numbers decide. Positive floats sort as their bits do.
    rank = gev.view(torch.int32).long() * SIDE**2 + pixel
    starts = counts.cumsum(0) - counts
    padded = rank.new_full((len(counts), max(int(counts.max()), 1)), -1)
    padded[jet, torch.arange(len(jet), device=jet.device) - starts[jet]] = rank
    rank, place = padded.topk(min(nodes, padded.shape[1]))
    return torch.where(rank >= 0, starts[:, None] + place, -1)


def nearest(row: Tensor, column: Tensor, present: Tensor, k: int) -> Tensor:
    """(jets, nodes, k): each node's nearest others, -1 where too few. The hotter wins a tie."""
    nodes = row.shape[1]
    row, column = row.int(), column.int()
    down, across = row[:, :, None] - row[:, None], column[:, :, None] - column[:, None]
    squared = down.mul_(down).addcmul_(across, across)  # `square` is slow for integers
    # With the index packed under the distance, k minima cost a fifth of `topk`'s time.
    index = torch.arange(nodes, dtype=torch.int32, device=row.device)
    packed = squared.mul_(nodes).add_(torch.where(present, index, FAR)[:, None])
    packed.diagonal(dim1=1, dim2=2).fill_(FAR)
    found = []
    for _ in range(k):
        least = packed.amin(dim=2, keepdim=True).long()
        packed.scatter_(2, least % nodes, FAR)
        found.append(torch.where(least < FAR, least % nodes, -1))
    return torch.cat(found, dim=2)


def build_graphs(hits: dict[str, Tensor], nodes: int, k: int) -> tuple[Tensor, Tensor, Tensor]:
    """Features (N, 6), neighbours (N, k) and which of the (jets, ≤ nodes) places hold the N nodes.

    Features are dx, dy and r in pixels from the mean of all hit pixels, and log(1 + E) by channel.
    A missing neighbour is N.
    """
    counts, jet, place, gev = hits["counts"], hits["jet"], hits["place"], hits["gev"]
    chosen = hottest(jet, place[:, 0] * SIDE + place[:, 1], gev.sum(dim=1), counts, nodes)
    present = chosen >= 0
    rows = chosen[present]

    centre = place.new_zeros(len(counts), 2).index_add_(0, jet, place) / counts[:, None]
    offset = (place[rows] - centre[jet[rows]]).flip(1)
    radius = offset.norm(dim=1, keepdim=True)
    features = torch.cat([offset, radius, torch.log1p(gev[rows] / HDF5_UNIT_GEV)], dim=1)

    padded = place.new_zeros(*present.shape, 2)
    padded[present] = place[rows]
    local = nearest(padded[..., 0], padded[..., 1], present, k)
    sizes = present.sum(dim=1)
    starts = (sizes.cumsum(0) - sizes)[:, None, None]
    return features, torch.where(local >= 0, starts + local, len(rows))[present], present
