"""The 95% intervals of a share of events and of an AUC. Label 1 is the positive class."""

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.measures.intervals import Estimate
from calolab.measures.ranks import placements

Z_95 = float(stats.norm.ppf(0.975))
UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def proportion_pct(successes: Array) -> Estimate:
    """The share of entries that are not zero, with Wilson's interval."""
    if not len(successes):
        return UNKNOWN
    test = stats.binomtest(int(np.count_nonzero(successes)), len(successes))
    low, high = test.proportion_ci(method="wilson")
    return Estimate(100 * test.statistic, 100 * low, 100 * high)


def _delong(positives: Array, negatives: Array, floor: float) -> Estimate:
    if min(len(positives), len(negatives)) < 2:
        return UNKNOWN
    value = float(positives.mean())
    half = Z_95 * float(np.hypot(stats.sem(positives), stats.sem(negatives)))
    return Estimate(value, max(value - half, floor), min(value + half, 1.0))


def auc(labels: Array, scores: Array) -> Estimate:
    """The area under the ROC curve, with DeLong's interval."""
    positives, negatives = placements(labels, scores)
    area = _delong(positives, negatives, floor=0.0)
    if area.value not in (0, 1):
        return area
    # DeLong's variance vanishes when the classes do not overlap, yet few events prove little.
    # Fall back on the binomial limit for as many independent pairs as the smaller class allows.
    limit = 0.025 ** (1 / min(len(positives), len(negatives)))
    return Estimate(1.0, limit, 1.0) if area.value else Estimate(0.0, 0.0, 1 - limit)


def auc_difference(labels: Array, scores: Array, other_scores: Array) -> Estimate:
    """AUC of `scores` less that of `other_scores` on the same events, by DeLong's paired test."""
    ours, theirs = placements(labels, scores), placements(labels, other_scores)
    return _delong(ours[0] - theirs[0], ours[1] - theirs[1], floor=-1.0)
