"""The paper's two energy bands."""

import numpy as np

from calolab.arrays import Array

BOUNDARY_GEV = 100.0
RANGE_GEV = {"low": (1.0, BOUNDARY_GEV), "high": (BOUNDARY_GEV, 1000.0)}


def band_of(energy_gev: Array) -> Array:
    """Energies beyond the paper's range belong to the nearer band."""
    return np.where(energy_gev < BOUNDARY_GEV, "low", "high")
