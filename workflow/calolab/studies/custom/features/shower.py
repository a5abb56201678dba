"""An event's hits with no units, and its centre and axes. In torch, so that ONNX can hold it.

Energies are in typical hits, and lengths in pitches from the middle of the calorimeter.
Shapes: B events of N hits, in D dimensions and T sub-detectors.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.studies.custom.survey import Scales
from calolab.training.network import Batch

TINY = 1e-3
SQUARINGS = 5  # of the second moments, which leaves the largest's axis
WEIGHTINGS = ("count", "root", "energy", "square", "core", "inner")
CORE_PITCHES = (3.0, 1.5)


class Shower(NamedTuple):
    energy: Tensor  # (B, N), zero for padding
    place: Tensor  # (B, N, D)
    detectors: Tensor  # (B, N, T), one-hot
    extras: Tensor  # (B, N, X)
    centroids: Tensor  # (B, weightings, D)
    moments: Tensor  # (B, weightings, D, D)
    axes: Tensor  # (B, weightings, D)
    peak: Tensor  # (B, 1, D), the densest place
    along: Tensor  # (B, N), on the last axis from its centroid
    across: Tensor  # (B, N), from that axis


def kernel(squares: Tensor, radius: float) -> Tensor:
    return (1 + squares / radius**2) ** -2


def _moments(weights: Tensor, offsets: Tensor, products: Tensor) -> tuple[Tensor, Tensor]:
    """For weights (B, W, N): the centroids, and the second moments about them."""
    shares = weights / (weights.sum(dim=2, keepdim=True) + 1e-20)
    centroids, dimensions = shares @ offsets, offsets.shape[2]
    second = (shares @ products).unflatten(2, (dimensions, dimensions))
    return centroids, second - centroids[..., None] * centroids[..., None, :]


class ShowerFinder(nn.Module):
    middle: Tensor
    pitch: Tensor
    half_extent: Tensor
    kinds: Tensor
    extra_centres: Tensor
    extra_spreads: Tensor
    forward_axis: Tensor
    identity: Tensor

    def __init__(self, scales: Scales) -> None:
        super().__init__()
        self.scales, dimensions = scales, scales.dimensions
        extents = zip(scales.low, scales.high, scales.pitch, strict=False)
        for name, values in {
            "middle": scales.middle,
            "pitch": scales.pitch,
            "half_extent": [max((high - low) / pitch / 2, 0.5) for low, high, pitch in extents],
            "kinds": range(scales.detectors),
            "extra_centres": scales.extra_centres,
            "extra_spreads": scales.extra_spreads,
            # With no beam, any direction that no grid of cells is square to.
            "forward_axis": scales.beam or [0.83, 0.47, 0.29, 0.13][:dimensions],
            "identity": torch.eye(dimensions).tolist(),
        }.items():
            self.register_buffer(name, torch.tensor(list(values)).float(), persistent=False)

    def _principal_axes(self, moments: Tensor) -> Tensor:
        """By power iteration, as ONNX has no eigenvectors."""
        power = moments + TINY * self.identity
        for _ in range(SQUARINGS):
            power = power / (power * self.identity).sum(dim=(2, 3), keepdim=True)
            power = power @ power
        return functional.normalize(power @ self.forward_axis, dim=2)

    def forward(self, hits: Batch) -> Shower:
        scales, energy = self.scales, hits["energy"] / self.scales.energy
        lit, root = energy.sign(), energy.sqrt()
        place = torch.stack([hits[name] for name in scales.axes], dim=2)
        place = (place - self.middle) / self.pitch * lit[..., None]
        extras = place[..., :0]
        if scales.extras:
            extras = torch.stack([hits[name] for name in scales.extra_names], dim=2)
            extras = ((extras - self.extra_centres) / self.extra_spreads).asinh() * lit[..., None]

        # Moments about a place in the shower lose fewer digits.
        origin = energy[:, None] @ place / (energy.sum(dim=1)[:, None, None] + 1e-20)
        offsets = place - origin
        products = (offsets[..., None] * offsets[..., None, :]).flatten(2)
        weights = torch.stack([lit, root, energy, energy.square()], dim=1)
        centroids, moments = _moments(weights, offsets, products)
        axes = self._principal_axes(moments)

        def from_axis(index: int) -> tuple[Tensor, Tensor]:
            relative = offsets - centroids[:, index, None]
            along = (relative * axes[:, index, None]).sum(dim=2)
            return along, (relative.square().sum(dim=2) - along.square()).relu()

        # Stray hits pull an axis, so it is found again from those near it.
        along, squares = from_axis(WEIGHTINGS.index("energy"))
        for radius in CORE_PITCHES:
            centroid, moment = _moments(
                (root * kernel(squares, radius))[:, None], offsets, products
            )
            centroids, moments = (
                torch.cat([centroids, centroid], 1),
                torch.cat([moments, moment], 1),
            )
            axes = torch.cat([axes, self._principal_axes(moment)], dim=1)
            along, squares = from_axis(-1)
        if not scales.beam:  # forwards is then towards the longer tail
            mean = (energy * along).sum(dim=1, keepdim=True) / (
                energy.sum(dim=1, keepdim=True) + TINY
            )
            skew = (root * (along - mean) ** 3).sum(dim=1, keepdim=True)
            sign = 1 - 2 * (skew < -TINY).float()
            along, last = along * sign, axes[:, -1:] * sign[..., None]
            axes = axes * (1 - 2 * ((axes * last).sum(dim=2, keepdim=True) < 0).float())

        peak = centroids[:, WEIGHTINGS.index("square"), None]
        for _ in range(2):
            near = energy * kernel((offsets - peak).square().sum(dim=2), max(2, scales.size / 4))
            peak = near[:, None] @ offsets / (near.sum(dim=1)[:, None, None] + 1e-20)
        detectors = (hits["detector"][..., None] == self.kinds).float()
        about = (centroids + origin, moments, axes, peak + origin, along, (squares + TINY).sqrt())
        return Shower(energy, place, detectors, extras, *about)
