"""A target in torch: from a network's outputs to its loss and its predicted columns."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from calolab.targets.objective import Objective

COVERAGE = 0.68
UNCERTAINTY_WEIGHT = 0.5
Terms = dict[str, Tensor]


class Answer(NamedTuple):
    raw: Tensor  # (B, k)
    bounds: Tensor  # (B, len(levels)), before their calibration
    details: Any = None


class Head:
    """It holds no weights: a network gives it `outputs` numbers for each event."""

    target: Any
    objective: Objective
    outputs: int
    levels: tuple[float, ...] = ()
    """The share of events whose truth should lie under each bound."""

    def answer(self, outputs: Tensor, votes: Any = None) -> Answer:
        raise NotImplementedError

    def terms(self, answer: Answer, truth: Tensor) -> Terms:
        """`loss`, and others to record."""
        raise NotImplementedError

    def score(self, terms: dict[str, float]) -> float:
        """From its validation terms: without the loss's weights, so that a search can vary them."""
        raise NotImplementedError

    def estimate(self, answer: Answer) -> Terms:
        return self.target.columns(answer.raw, torch)

    def uncertainty(self, answer: Answer, bounds: Tensor) -> Terms:
        return {}

    def moved(self, answer: Answer, raw: Tensor) -> Answer:
        """Another raw answer, with bounds as wide as this one's."""
        return Answer(raw, answer.bounds)

    def misses(self, answer: Answer, truth: Tensor) -> Tensor:
        """How far the truth lies above each bound."""
        return answer.bounds

    def pinball(self, answer: Answer, truth: Tensor) -> Tensor:
        misses = self.misses(answer, truth)
        levels = misses.new_tensor(self.levels)
        return torch.maximum(levels * misses, (levels - 1) * misses).sum(dim=1).mean()
