"""A class in NumPy. Two classes have one logit, that of the second against the first."""

import numpy as np

from calolab.arrays import Array
from calolab.targets.objective import Objective, Rows
from calolab.targets.settings import Classes


def _log_probabilities(raw: Array) -> Array:
    # In double precision, or the surest events' scores would all tie at 1.
    logits = np.pad(raw.astype(np.float64), ((0, 0), (int(raw.shape[1] == 1), 0)))
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


class ClassObjective(Objective):
    def __init__(self, target: Classes) -> None:
        self.target, self.count = target, len(target.names)
        several = {"objective": "multi:softprob", "num_class": self.count}
        self.xgboost = {"objective": "binary:logistic"} if self.count == 2 else several

    def truth(self, rows: Rows) -> Array:
        return rows[self.target.label].astype(np.int64)

    def losses(self, raw: Array, truth: Array) -> Array:
        return -_log_probabilities(raw)[np.arange(len(truth)), truth]

    def loss_unit(self, losses: Array) -> float:
        return 1.0

    def standing(self, raw: Array, truth: Array) -> dict[str, float]:
        errors = np.sum(_log_probabilities(raw).argmax(axis=1) != truth)
        return super().standing(raw, truth) | {"errors": int(errors)}

    def trivial(self, truth: Array) -> Array:
        return np.log(np.bincount(truth, minlength=self.count))

    def columns(self, raw: Array) -> dict[str, Array]:
        return self.target.columns(np.exp(_log_probabilities(raw)), np)
