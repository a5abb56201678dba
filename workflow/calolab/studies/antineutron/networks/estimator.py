"""What the paper's networks share: labels, the flip, the momentum loss and the validation."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.events.table import Events
from calolab.studies.antineutron.detector.grid import MIRRORED_CELLS
from calolab.studies.antineutron.settings import TARGETS, Estimating
from calolab.targets.directions.head import CONFIDENT_WITHIN, radians_between
from calolab.training.network import Batch, Network

BASE_MOMENTUM_GEV = 1.0  # equation 5


def unit_vectors_of(angles: Batch) -> Tensor:
    phi, theta = angles["phi"], angles["theta"]
    return torch.stack([phi.cos() * theta.sin(), phi.sin() * theta.sin(), theta.cos()], dim=-1)


def bias_deg(found: Batch, truth: Batch) -> Tensor:
    return radians_between(unit_vectors_of(found), unit_vectors_of(truth)).rad2deg()


def momentum_gev(output: Tensor) -> Tensor:
    """Equation 5."""
    return BASE_MOMENTUM_GEV * output.float().exp()


class Confidence(nn.Linear):
    """For networks without a detector's score: the logit of being within 10° of the truth.

    It only reads the features, so the network learns as it would without it.
    """

    def __init__(self, features: int) -> None:
        super().__init__(features, 1)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.detach()).squeeze(1).float()

    @staticmethod
    def loss(logits: Tensor, found: Batch, truth: Batch) -> Tensor:
        close = bias_deg(found, truth).deg2rad() < CONFIDENT_WITHIN
        return functional.binary_cross_entropy_with_logits(logits, close.float())


class Estimator(Network):
    """A subclass gives `inputs`, `encode`, and from what that returns, `losses` and `estimates`."""

    settings: Estimating
    targets = TARGETS

    def inputs(self, events: Events) -> Batch:
        raise NotImplementedError

    def encode(self, batch: Batch) -> Any:
        """All the work that needs no label."""
        raise NotImplementedError

    def losses(self, encoded: Any, batch: Batch) -> Batch:
        """Terms that add up to the loss. That of the `momentum` is yet to be weighted."""
        raise NotImplementedError

    def estimates(self, encoded: Any) -> Batch:
        """`phi`, `theta`, `momentum` and `confidence`."""
        raise NotImplementedError

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        """The paper's one augmentation: φ → −φ, half of the time."""
        flip = rng.random(len(events)) < 0.5
        cell, phi = events.hits["cell"], events.columns["true_phi"]
        hits = events.hits | {"cell": np.where(flip[events.owner], MIRRORED_CELLS[cell], cell)}
        columns = events.columns | {"true_phi": np.where(flip, -phi, phi)}
        return Events(events.offsets, hits, columns)

    def batch(self, events: Events) -> Batch:
        return self.inputs(events) | {
            name: torch.tensor(events.columns[f"true_{name}"], dtype=torch.float32)
            for name in ("phi", "theta", "momentum")
            if f"true_{name}" in events.columns
        }

    def slow_event_weight(self, momentum: Tensor) -> Tensor:
        """Unweighted, a loss aims at the median of p. Weighted by 1/p, at the lowest mRE."""
        return (BASE_MOMENTUM_GEV / momentum) ** self.settings.slow_event_power

    def momentum_errors(self, outputs: Tensor, momentum: Tensor) -> Tensor:
        """The weighted L1 loss on ln p, not yet averaged."""
        errors = (outputs.float() - (momentum / BASE_MOMENTUM_GEV).log()).abs()
        return self.slow_event_weight(momentum) * errors

    def _with_total(self, terms: Batch) -> Batch:
        weights = {"momentum": self.settings.momentum_weight}
        weighted = [weights.get(name, 1) * term for name, term in terms.items()]
        return {"loss": torch.stack(weighted).sum()} | terms

    def loss(self, batch: Batch) -> Batch:
        return self._with_total(self.losses(self.encode(batch), batch))

    def predict(self, batch: Batch) -> Batch:
        return self.estimates(self.encode(batch))

    def outputs(self, batch: Batch) -> Batch:
        found = self.predict(batch)
        return {"direction": unit_vectors_of(found), "momentum": found["momentum"]}

    def validation_terms(self, batch: Batch) -> Batch:
        encoded = self.encode(batch)
        found = self.estimates(encoded)
        mab = bias_deg(found, batch).mean()
        mre = 100 * (found["momentum"] / batch["momentum"] - 1).abs().mean()
        # Not the loss: a two-stage detector's can rise as its proposals get better.
        measures = {"mab_deg": mab, "mre_pct": mre, "score": mab + mre}
        return self._with_total(self.losses(encoded, batch)) | measures
