"""A measured number with its 95% interval, by resampling the events."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from calolab.arrays import Array

RESAMPLES = 2000
VALUES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Estimate:
    """NaN stands for an end that the events do not bound."""

    value: float
    low: float
    high: float

    @property
    def measured(self) -> float:
        """NaN for a limit, which a table must not pass off as a measurement."""
        return math.nan if math.isnan(self.low) != math.isnan(self.high) else self.value

    def less(self, amount: float) -> Estimate:
        return Estimate(self.value - amount, self.low - amount, self.high - amount)

    def widened(self, margin: float) -> Estimate:
        return Estimate(self.value, self.low - margin, self.high + margin)

    def __str__(self) -> str:
        """To the second digit of the interval's width."""
        width = self.high - self.low
        if not 0 < width < math.inf:
            if math.isnan(self.high) and not math.isnan(self.low):
                return f"> {self.low:.3g}"
            if math.isnan(self.low) and not math.isnan(self.high):
                return f"< {self.high:.3g}"
            return f"{self.value:.4g}"
        digits = max(0, 1 - math.floor(math.log10(width)))
        return f"{self.value:.{digits}f} [{self.low:.{digits}f}, {self.high:.{digits}f}]"


def bootstrap(values: Array, statistic: Callable[..., Any] = np.mean) -> Estimate:
    """The percentile interval of `statistic(values, axis=-1)` over resampled events.

    For a paired comparison, pass the difference in each event.
    """
    value, events = float(statistic(values, axis=-1)), values.shape[-1]
    if events < 2:
        return Estimate(value, math.nan, math.nan)
    rng, step = np.random.default_rng(0), max(1, VALUES_AT_ONCE // values.size)
    resampled = [
        statistic(values[..., rng.integers(events, size=(min(step, left), events))], axis=-1)
        for left in range(RESAMPLES, 0, -step)
    ]
    low, high = np.quantile(np.concatenate(resampled), [0.025, 0.975])
    return Estimate(value, float(low), float(high))


def side_of_zero(difference: Estimate, below: str, above: str) -> str:
    """Where the interval says."""
    return below if difference.high < 0 else above if difference.low > 0 else "not resolved"
