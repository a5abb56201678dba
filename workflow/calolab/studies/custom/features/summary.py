"""The whole event in some hundred numbers: sums, moments, profiles and the hottest hits."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.studies.custom.features.shower import TINY, WEIGHTINGS, Shower, kernel
from calolab.studies.custom.survey import Scales

RADII, DEPTHS, SLICES, HOTTEST = 6, 7, 6, (1, 2, 4, 8, 16)
END_PITCHES = (1.0, 2.5, 5.0)
FAR = 1e6


def _ladder(low: float, high: float, count: int) -> Tensor:
    return torch.linspace(math.log(low), math.log(high), count).exp()


def _within(distance: Tensor, radii: Tensor) -> Tensor:
    """(B, N, radii): from 1 at no distance to 0 at the radius."""
    return (1 - (distance[..., None] / radii).square()).relu()


def _slices(place: Tensor, centres: Tensor) -> Tensor:
    """(…, centres): shared between the two nearest of evenly spaced centres."""
    return (1 - (place.clamp(0, len(centres) - 1)[..., None] - centres).abs()).relu()


def _share(part: Tensor, whole: Tensor) -> Tensor:
    """Spread out near 0 and 1, where leakage and containment show."""
    share = part / (whole + TINY)
    return ((share + TINY) / ((1 - share).relu() + TINY)).log()


class Summariser(nn.Module):
    radii: Tensor
    levels: Tensor
    ends: Tensor
    depths: Tensor
    slices: Tensor

    def __init__(self, scales: Scales) -> None:
        super().__init__()
        self.scales = scales
        for name, values in {
            "radii": _ladder(1.1, 2.5 * max(scales.size, 2), RADII),
            "levels": torch.tensor(scales.levels),
            "ends": torch.tensor(END_PITCHES),
            "depths": torch.arange(DEPTHS).float(),
            "slices": torch.arange(SLICES).float(),
        }.items():
            self.register_buffer(name, values, persistent=False)

    def _shape(self, shower: Shower, half_extent: Tensor) -> dict[str, Tensor]:
        """For each weighting of the hits."""
        moments, axes = shower.moments, shower.axes
        length = ((moments @ axes[..., None])[..., 0] * axes).sum(dim=2).relu()
        spreads = torch.stack([moments[..., i, i] for i in range(axes.shape[2])], dim=2).relu()
        centroids = shower.centroids[:, [0, 2, -1]]
        return {
            "length": (length + 0.1).log(),
            "width": ((spreads.sum(dim=2) - length).relu() + 0.03).log(),
            "spread": (spreads[:, [0, 2]] + 0.1).log().flatten(1),
            "axis": axes[:, 1:].flatten(1),
            "tilt": axes[:, -1].abs(),
            "agreement": (1 + TINY - (axes[:, :-1] * axes[:, -1:]).sum(dim=2).abs()).log(),
            "centroid": (shower.centroids[:, WEIGHTINGS.index("energy")] / half_extent),
            "peak": shower.peak[:, 0] / half_extent,
            "off_middle": (shower.peak[:, 0] / half_extent).abs(),
            "distance": (centroids.square().sum(dim=2) + TINY).sqrt(),
            "outwards": (centroids * axes[:, -1:]).sum(dim=2),
            "lopsided": ((centroids - shower.peak).square().sum(dim=2) + 0.1).log(),
        }

    def _profiles(self, shower: Shower, half_extent: Tensor) -> dict[str, Tensor]:
        energy, along, across = shower.energy, shower.along, shower.across
        lit, total = energy.sign(), energy.sum(dim=1, keepdim=True)
        # The shower's ends are those of the hits near its axis.
        aside = FAR * ((across > 2) | (energy == 0)).float()
        first = (along + aside).amin(dim=1, keepdim=True).clamp(max=0)
        last = (along - aside).amax(dim=1, keepdim=True).clamp(min=0)
        places = _slices((shower.place / half_extent + 1) * (SLICES - 1) / 2, self.slices)
        regions = {
            "depth": _slices((along - first) / (last - first + TINY) * (DEPTHS - 1), self.depths),
            "start": (1 - (along - first).relu()[..., None] / self.ends).relu(),
            "end": (1 - (last - along).relu()[..., None] / self.ends).relu(),
            "cylinder": _within(across, self.radii),
            "slice": places.flatten(2),
        }
        weights, found = torch.stack([energy, lit], dim=1), dict[str, Tensor]()
        for name, region in regions.items():
            energies, counts = (weights @ region).unbind(dim=1)
            found |= {f"{name}_energy": _share(energies, total), f"{name}_hits": counts.log1p()}
        mean = (energy * along).sum(dim=1, keepdim=True) / (total + TINY)
        skew = (energy * (along - mean) ** 3).sum(dim=1, keepdim=True) / (total + TINY)
        reach = torch.cat([mean - first, last - mean, last - first, skew], dim=1)
        edge = kernel((half_extent - shower.place.abs()).amin(dim=2).relu().square(), 1.0)
        at_edge = _share((energy * edge).sum(dim=1, keepdim=True), total)
        return found | {"reach": reach.asinh(), "edge_energy": at_edge}

    def _by_detector(self, shower: Shower) -> dict[str, Tensor]:
        energy = shower.energy
        distance = ((shower.place - shower.peak).square().sum(dim=2) + TINY).sqrt()
        above = (4 * ((energy + TINY**2).log()[..., None] - self.levels)).sigmoid()
        regions = torch.cat([torch.ones_like(above[..., :1]), _within(distance, self.radii)], dim=2)
        powers = torch.stack([energy.sign(), energy.sqrt(), energy, energy.square()], dim=1)
        weights = (powers[:, :, None] * shower.detectors.transpose(1, 2)[:, None]).flatten(1, 2)
        # Each is (B, T, 1 + radii).
        counts, roots, sums, squares = (weights @ regions).unflatten(1, (4, -1)).unbind(dim=1)
        total, own = sums[..., 0].sum(dim=1, keepdim=True), weights[:, : self.scales.detectors]
        counts_above = (own @ above).log1p()
        found = {
            "total": (total + TINY).log(),
            "detector_share": sums[..., 0] / (total + TINY),
            "detector_total": (sums[..., 0] + 0.3).log(),
            "hits": counts.log1p(),
            "sphere_energy": _share(sums[..., 1:], sums[..., :1]),
            "evenness": ((roots + TINY) / (sums * counts + TINY).sqrt())[..., ::2],
            "dispersion": ((squares + TINY).sqrt() / (sums + 0.3))[..., ::2].log(),
            "hits_above": counts_above,
            "hits_for_energy": counts_above - 0.7 * (sums[..., :1] + 1).log(),
        }
        return {name: values.flatten(1) for name, values in found.items()}

    def forward(self, shower: Shower, half_extent: Tensor) -> dict[str, Tensor]:
        """Each is (B, F)."""
        energy, extras = shower.energy, shower.extras
        total = energy.sum(dim=1, keepdim=True)
        hottest = functional.pad(energy, (0, HOTTEST[-1])).topk(HOTTEST[-1], dim=1).values
        ranks = [rank - 1 for rank in HOTTEST]
        found = self._by_detector(shower) | self._shape(shower, half_extent)
        found |= self._profiles(shower, half_extent)
        found["hottest"] = (hottest[:, ranks] + 0.3).log()
        found["hottest_share"] = _share(hottest.cumsum(dim=1)[:, ranks], total)
        if self.scales.extras:
            weights = torch.stack([energy.sign(), energy], dim=1)
            shares = weights / (weights.sum(dim=2, keepdim=True) + TINY)
            found["extra"] = (mean := shares @ extras).flatten(1)
            variance = (shares @ extras.square() - mean.square()).relu()
            found["extra_spread"] = (variance + TINY).log().flatten(1)
        return found


def names_of(summary: dict[str, Tensor]) -> list[str]:
    return [f"{name}_{i}" for name, values in summary.items() for i in range(values.shape[1])]
