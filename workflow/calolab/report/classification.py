"""How well scores separate two classes, with 95% intervals. Label 1 is the positive class."""

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.report.intervals import Estimate

Z_95 = float(stats.norm.ppf(0.975))
UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def proportion_pct(successes: Array) -> Estimate:
    """The share of true entries, with Wilson's interval."""
    if not len(successes):
        return UNKNOWN
    test = stats.binomtest(int(np.sum(successes)), len(successes))
    low, high = test.proportion_ci(method="wilson")
    return Estimate(100 * test.statistic, 100 * low, 100 * high)


def accuracy_pct(labels: Array, scores: Array, threshold: float = 0.5) -> Estimate:
    return proportion_pct((scores > threshold) == (labels == 1))


def precision_pct(labels: Array, scores: Array, threshold: float = 0.5) -> Estimate:
    return proportion_pct(labels[scores > threshold] == 1)


def recall_pct(labels: Array, scores: Array, threshold: float = 0.5) -> Estimate:
    return proportion_pct(scores[labels == 1] > threshold)


def _placements(labels: Array, scores: Array) -> tuple[Array, Array]:
    """For each positive, and each negative, the share of the other class that it is ranked
    correctly against. A tie counts half."""
    positive = labels == 1
    ranks = stats.rankdata(scores)
    negatives_below = ranks[positive] - stats.rankdata(scores[positive])
    positives_below = ranks[~positive] - stats.rankdata(scores[~positive])
    with np.errstate(invalid="ignore"):
        return negatives_below / (~positive).sum(), 1 - positives_below / positive.sum()


def _delong(positives: Array, negatives: Array, floor: float) -> Estimate:
    if min(len(positives), len(negatives)) < 2:
        return UNKNOWN
    value = float(positives.mean())
    half = Z_95 * float(np.hypot(stats.sem(positives), stats.sem(negatives)))
    return Estimate(value, max(value - half, floor), min(value + half, 1.0))


def auc(labels: Array, scores: Array) -> Estimate:
    """The area under the ROC curve, with DeLong's interval."""
    positives, negatives = _placements(labels, scores)
    area = _delong(positives, negatives, floor=0.0)
    if area.value not in (0, 1):
        return area
    # DeLong's variance vanishes when the classes do not overlap, yet few events prove little.
    # Fall back on the binomial limit for as many independent pairs as the smaller class allows.
    limit = 0.025 ** (1 / min(len(positives), len(negatives)))
    return Estimate(1.0, limit, 1.0) if area.value else Estimate(0.0, 0.0, 1 - limit)


def auc_difference(labels: Array, scores: Array, other_scores: Array) -> Estimate:
    """AUC of `scores` less that of `other_scores` on the same events, by DeLong's paired test."""
    ours, theirs = _placements(labels, scores), _placements(labels, other_scores)
    return _delong(ours[0] - theirs[0], ours[1] - theirs[1], floor=-1.0)


def roc_curve(labels: Array, scores: Array) -> tuple[Array, Array]:
    """False- and true-positive rates for each distinct threshold, from (0, 0) to (1, 1)."""
    distinct, level = np.unique(-scores, return_inverse=True)
    false, true = (
        np.cumsum(np.bincount(level[members] + 1, minlength=len(distinct) + 1))
        for members in (labels != 1, labels == 1)
    )
    return false / max(false[-1], 1), true / max(true[-1], 1)
