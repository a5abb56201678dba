"""The difference between two models' accuracies on the same events."""

import numpy as np

from calolab.arrays import Array
from calolab.report.intervals import Estimate, bootstrap, from_disagreements


def accuracy_difference(difference_pct: Array) -> Estimate:
    """The wider ends of two intervals. The exact one is right about the sign where disagreements
    are few, but takes their number as fixed, which resampling does not."""
    exact, resampled = from_disagreements(difference_pct), bootstrap(difference_pct)
    ends = np.fmin(exact.low, resampled.low), np.fmax(exact.high, resampled.high)
    return Estimate(exact.value, *map(float, ends))
