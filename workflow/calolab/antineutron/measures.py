"""Each event's errors, from its stored prediction."""

from collections.abc import Mapping

import numpy as np

from calolab.antineutron.decay import JPSI_GEV, MASSES_GEV
from calolab.antineutron.sphere import degrees_between, unit_vectors
from calolab.arrays import Array

Predictions = Mapping[str, Array]


def _directions(rows: Predictions) -> tuple[Array, Array]:
    true = unit_vectors(rows["true_phi"], rows["true_theta"])
    return unit_vectors(rows["phi"], rows["theta"]), true


def angular_bias_deg(rows: Predictions) -> Array:
    """Equation 6."""
    return degrees_between(*_directions(rows))


def relative_error_pct(rows: Predictions) -> Array:
    """Equation 7."""
    return 100 * np.abs(rows["momentum"] - rows["true_momentum"]) / rows["true_momentum"]


def direction_is_covered(rows: Predictions) -> Array:
    return angular_bias_deg(rows) <= np.degrees(rows["direction_radius"])


def momentum_is_covered(rows: Predictions) -> Array:
    true = rows["true_momentum"]
    return (rows["momentum_low"] <= true) & (true <= rows["momentum_high"])


COVERED = {"direction": direction_is_covered, "momentum": momentum_is_covered}
"""Whether each event's truth lies inside the 68% interval that its model gave."""


def most_confident_first(rows: Predictions) -> Array:
    return np.argsort(-rows["confidence"], kind="stable")


def mab_by_efficiency(rows: Predictions) -> tuple[Array, Array, Array]:
    """For each cut on confidence: the share of events kept, their mAB, and its standard error."""
    bias = angular_bias_deg(rows)[most_confident_first(rows)]
    kept = np.arange(1, len(bias) + 1)
    mean = np.cumsum(bias) / kept
    variance = np.maximum(np.cumsum(bias**2) / kept - mean**2, 0)
    return kept / len(bias), mean, np.sqrt(variance / np.maximum(kept - 1, 1))


def jpsi_mass_gev(rows: Predictions) -> Array:
    """The mass of p π⁻ n̄, where the p π⁻ system is a J/ψ at rest less the labelled n̄."""
    (found, true), mass = _directions(rows), MASSES_GEV[2]
    found_p, true_p = rows["momentum"].astype(np.float64), rows["true_momentum"]
    energy = JPSI_GEV - np.hypot(true_p, mass) + np.hypot(found_p, mass)
    momentum = found_p[:, None] * found - true_p[:, None] * true
    return np.sqrt(np.maximum(energy**2 - (momentum**2).sum(axis=1), 0))
