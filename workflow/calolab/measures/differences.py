"""The 95% interval of a difference, or of a ratio, between two models' figures."""

import math

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.measures.classification import auc_difference
from calolab.measures.intervals import Estimate, bootstrap
from calolab.measures.ranks import Ranking

PerEvent = Array | Ranking


def from_disagreements(difference_pct: Array) -> Estimate:
    """Between two percentages. Resampling would take four disagreements to none as resolved."""
    won, disputed = int((difference_pct > 0).sum()), int((difference_pct != 0).sum())
    if not disputed:
        return Estimate(0.0, 0.0, 0.0)
    share = stats.binomtest(won, disputed).proportion_ci()
    ends = 100 * disputed / len(difference_pct) * (2 * np.array([won / disputed, *share]) - 1)
    return Estimate(*ends.tolist())


def accuracy_difference(difference_pct: Array) -> Estimate:
    """The wider ends of two intervals. The exact one is right about the sign where disagreements
    are few, but takes their number as fixed, which resampling does not."""
    exact, resampled = from_disagreements(difference_pct), bootstrap(difference_pct)
    ends = np.fmin(exact.low, resampled.low), np.fmax(exact.high, resampled.high)
    return Estimate(exact.value, *map(float, ends))


def paired_difference(own: PerEvent, rival: PerEvent) -> Estimate:
    """Of two means or two AUCs on the same events."""
    if isinstance(own, Ranking) and isinstance(rival, Ranking):
        return auc_difference(own.labels, own.scores, rival.scores)
    both = np.array([own, rival], float)
    return (accuracy_difference if np.isin(both, (0, 100)).all() else bootstrap)(both[0] - both[1])


def paired_ratio(own: PerEvent, rival: PerEvent) -> Estimate:
    """Of two means on the same events."""
    both = np.array([own, rival], float)
    return bootstrap(both, lambda pair, axis: pair[0].mean(axis=axis) / pair[1].mean(axis=axis))


def unpaired(own: Estimate, rival: Estimate, ratio: bool = False) -> Estimate:
    """From the worst ends of two 95% intervals, which is wider than a 95% interval."""
    combine = np.divide if ratio else np.subtract
    ends = combine([own.value, own.low, own.high], [rival.value, rival.high, rival.low])
    return Estimate(*ends.tolist())


def independent_difference(first: Estimate, second: Estimate) -> Estimate:
    """Each end's distances add in quadrature."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)
