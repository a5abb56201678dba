"""A number in NumPy."""

import numpy as np

from calolab.arrays import Array
from calolab.targets.objective import Objective, Rows
from calolab.targets.settings import Number


class NumberObjective(Objective):
    def __init__(self, target: Number) -> None:
        self.target, self.xgboost = target, {"objective": "reg:absoluteerror"}

    def truth(self, rows: Rows) -> Array:
        values = rows[self.target.label][:, None] / self.target.typical
        return np.log(values) if self.target.positive else values

    def losses(self, raw: Array, truth: Array) -> Array:
        return np.abs(raw - truth)[:, 0]

    def trivial(self, truth: Array) -> Array:
        """The median. Weighted by 1/value, it has the least mean relative error."""
        weights = np.exp(-truth) if self.target.positive else None
        return np.quantile(truth, 0.5, axis=0, weights=weights, method="inverted_cdf")

    def columns(self, raw: Array) -> dict[str, Array]:
        return self.target.columns(raw, np)
