"""A target in NumPy, for the trees, the blend and the trivial answer."""

from collections.abc import Mapping
from typing import Any

from calolab.arrays import Array

Rows = Mapping[str, Array]
"""Events' own columns, and any that a model has predicted for them."""


class Objective:
    """Raw answers are (events, k)."""

    xgboost: dict[str, Any]

    def truth(self, rows: Rows) -> Array:
        raise NotImplementedError

    def losses(self, raw: Array, truth: Array) -> Array:
        """For each event."""
        raise NotImplementedError

    def loss_unit(self, losses: Array) -> float:
        """Over this they are negative log-likelihoods, as distances are of Laplace's law."""
        return float(losses.mean()) or 1.0

    def standing(self, raw: Array, truth: Array) -> dict[str, float]:
        return {"events": len(truth), "loss": float(self.losses(raw, truth).mean())}

    def trivial(self, truth: Array) -> Array:
        """(k): the best raw answer that ignores the hits."""
        raise NotImplementedError

    def columns(self, raw: Array) -> dict[str, Array]:
        raise NotImplementedError
