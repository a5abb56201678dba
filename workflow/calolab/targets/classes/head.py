"""A class from a network's logits, by cross-entropy."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from calolab.targets.classes.objective import ClassObjective
from calolab.targets.head import Answer, Head, Terms
from calolab.targets.settings import Classes


class ClassHead(Head):
    """Two classes need only one output. In float32, the surest events' scores tie at 1."""

    def __init__(
        self, target: Classes, outputs: int | None = None, dtype: torch.dtype = torch.float64
    ) -> None:
        self.target, self.objective = target, ClassObjective(target)
        self.outputs, self.dtype = outputs or len(target.names), dtype

    def answer(self, outputs: Tensor, votes: Any = None) -> Answer:
        logits = functional.pad(outputs.float(), (int(self.outputs == 1), 0))
        raw = logits[:, 1:] - logits[:, :1] if len(self.target.names) == 2 else logits
        return Answer(raw, logits[:, :0], logits)

    def terms(self, answer: Answer, truth: Tensor) -> Terms:
        logits = answer.details
        errors = logits.softmax(dim=1) - functional.one_hot(truth, logits.shape[1])
        return {
            "loss": (entropy := functional.cross_entropy(logits, truth)),
            "cross_entropy": entropy,
            "accuracy_pct": 100 * (logits.argmax(dim=1) == truth).float().mean(),
            "brier": errors.square().sum(dim=1).mean() / 2,
        }

    def score(self, terms: dict[str, float]) -> float:
        return terms[self.target.metric("cross_entropy")]

    def estimate(self, answer: Answer) -> Terms:
        return self.target.columns(answer.details.to(self.dtype).softmax(dim=1), torch)
