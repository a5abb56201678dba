"""A number and its 68% interval from a network's three outputs."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from calolab.targets.head import COVERAGE, UNCERTAINTY_WEIGHT, Answer, Head, Terms
from calolab.targets.numbers.objective import NumberObjective
from calolab.targets.settings import Number


class NumberHead(Head):
    outputs, levels = 3, ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)

    def __init__(self, target: Number, error_weight: float = 4.0) -> None:
        self.target, self.objective = target, NumberObjective(target)
        self.error_weight, self.error = error_weight, "mre_pct" if target.positive else "error_pct"

    def answer(self, outputs: Tensor, votes: Any = None) -> Answer:
        centre, below, above = outputs.split(1, dim=1)
        ends = torch.cat([-functional.softplus(below - 1), functional.softplus(above - 1)], dim=1)
        return Answer(centre, centre.detach() + ends)

    def moved(self, answer: Answer, raw: Tensor) -> Answer:
        return Answer(raw, answer.bounds + raw - answer.raw)

    def misses(self, answer: Answer, truth: Tensor) -> Tensor:
        return truth - answer.bounds

    def terms(self, answer: Answer, truth: Tensor) -> Terms:
        """The error is relative to the truth if that is positive, and else to the typical value."""
        miss = answer.raw - truth
        error = (miss.expm1() if self.target.positive else miss).abs().mean()
        loss = self.error_weight * error + UNCERTAINTY_WEIGHT * self.pinball(answer, truth)
        return {"loss": loss, self.error: 100 * error}

    def score(self, terms: dict[str, float]) -> float:
        return terms[self.target.metric(self.error)] / 3  # so 3% count as much as a degree

    def uncertainty(self, answer: Answer, bounds: Tensor) -> Terms:
        low = self.target.columns(bounds[:, :1], torch, "_low")
        return low | self.target.columns(bounds[:, 1:], torch, "_high")
