"""How values rank events. Of two classes, label 1 is the positive one."""

from typing import NamedTuple

import numpy as np

from calolab.arrays import Array


class Ranking(NamedTuple):
    """What an AUC is made of."""

    labels: Array
    scores: Array


def _share_below(scores: Array, others: Array) -> Array:
    ordered = np.sort(others)
    twice = sum(np.searchsorted(ordered, scores, side) for side in ("left", "right"))
    with np.errstate(invalid="ignore"):
        return np.where(np.isnan(scores), np.nan, twice / (2 * len(others)))


def placements(labels: Array, scores: Array) -> tuple[Array, Array]:
    """For each positive, and each negative, the share of the other class that it is ranked
    correctly against. A tie counts half, and the mean of either is the AUC."""
    positives, negatives = scores[labels == 1], scores[labels != 1]
    return _share_below(positives, negatives), 1 - _share_below(negatives, positives)


def roc_curve(labels: Array, scores: Array) -> tuple[Array, Array]:
    """False- and true-positive rates for each distinct threshold, from (0, 0) to (1, 1)."""
    distinct, level = np.unique(-scores, return_inverse=True)
    false, true = (
        np.cumsum(np.bincount(level[members] + 1, minlength=len(distinct) + 1))
        for members in (labels != 1, labels == 1)
    )
    return false / max(false[-1], 1), true / max(true[-1], 1)


def equal_bins(values: Array, most: int = 10, fewest_in_each: int = 20) -> list[Array]:
    """The rows in each of some bins of equal population, from the lowest values."""
    return np.array_split(values.argsort(), np.clip(len(values) // fewest_in_each, 1, most))
