"""Whether two runs' values of one metric agree. docs/results.md gives the rule."""

import math
from fnmatch import fnmatchcase
from statistics import NormalDist

from calolab.measures.intervals import Estimate

FALSE_ALARM = 0.01
"""The chance that any row of two sound runs is taken to disagree."""
Z_95 = NormalDist().inv_cdf(0.975)

# An interval covers the test events, but other rounding also gives another training. This is the
# standard deviation allowed for that, as a share of the metric's size. The first match counts.
RETRAINING = {
    # These hang on a cut that a few validation events set.
    "rejection_99": 0.8,
    "rejection_*": 0.3,
    "efficiency_99_pct": 0.5,
    "efficiency_*": 0.2,
    # No loss pins down a generator's distance from the data.
    "w1_median": 0.2,
    "w1_*": 0.35,
    "frechet": 0.2,
    "nearest_*": 0.2,
    "negative_pixels_pct": 0.5,
    "*class*_auc": 0.1,
    "*swd": 0.05,
    "*": 0.02,
}


def limit_for(rows: int) -> float:
    """In standard deviations, by Bonferroni's bound."""
    return NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * rows))


def _spread(metric: str, estimate: Estimate, end: float) -> float:
    """The standard deviation towards one end of the interval. An open end rules nothing out."""
    value = estimate.value
    share = next(share for pattern, share in RETRAINING.items() if fnmatchcase(metric, pattern))
    if math.isnan(end):
        return math.inf
    if metric.startswith("rejection"):
        return math.hypot(math.log(end / value) / Z_95, share)
    # An accuracy of 99% has the size of its error, 1%.
    ceiling = 1 if metric.endswith("auc") else 100 if metric.endswith("_pct") else math.inf
    return math.hypot((end - value) / Z_95, share * min(abs(value), abs(ceiling - value)))


def deviations(metric: str, one: Estimate, other: Estimate) -> float:
    """How far apart two values are, in standard deviations of their difference."""
    if math.isnan(one.value) or math.isnan(other.value):
        return 0.0 if math.isnan(one.value) and math.isnan(other.value) else math.inf
    if one.value == other.value:
        return 0.0
    lower, upper = sorted((one, other), key=lambda estimate: estimate.value)
    # A rejection is one over a small count, so its errors are factors.
    scale = math.log if metric.startswith("rejection") else float
    spread = math.hypot(_spread(metric, lower, lower.high), _spread(metric, upper, upper.low))
    return (scale(upper.value) - scale(lower.value)) / spread if spread else math.inf
