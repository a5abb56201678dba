"""A first answer that is linear in a few features. Trees and networks learn what it leaves.

They would otherwise spend their steps on what one fit gets: that energy follows the sum of the
hits, and direction their axis.
"""

import numpy as np

from calolab.arrays import Array

FOR_NUMBERS = ("total_", "detector_share_", "centroid_")
FOR_DIRECTIONS = ("axis_", "centroid_", "peak_")
ITERATIONS, RIDGE = 12, 1e-5


def fit_start(inputs: Array, truth: Array, weights: Array | None = None) -> Array:
    """(inputs + 1, outputs), with the least mean distance from the truth. The last row is added."""
    inputs, truth = inputs.astype(np.float64), truth.astype(np.float64)
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    spread = np.where(spread > 1e-4, spread, np.inf)  # a constant has only rounding to give
    design = np.column_stack([(inputs - mean) / spread, np.ones(len(inputs))])
    given = own = np.ones(len(inputs)) if weights is None else weights
    for _ in range(ITERATIONS):
        weighted = design * (own / own.sum())[:, None]
        ridge = RIDGE * np.diag([*np.ones(inputs.shape[1]), 0])
        fitted = np.linalg.solve(weighted.T @ design + ridge, weighted.T @ truth)
        distance = np.linalg.norm(design @ fitted - truth, axis=1)
        own = given / (distance + 0.1 * np.median(distance) + 1e-9)
    slopes = fitted[:-1] / spread[:, None]
    return np.vstack([slopes, fitted[-1] - mean @ slopes])
