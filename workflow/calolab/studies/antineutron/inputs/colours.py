"""The paper's energy-to-colour mapping: blue for soft hits, then green, then red."""

import numpy as np

from calolab.arrays import Array

RED, GREEN, BLUE = range(3)
LG_THRESHOLD, LG_GREEN, LG_RED = -3.3, -2.3, -1.3  # log10 of GeV


def colour_of(energy_gev: Array) -> tuple[Array, Array]:
    """Each hit's channel, and its brightness from 0 to 1."""
    # As published, the root is NaN below 0.501 MeV and red passes 1 above 0.79 GeV.
    lg = np.maximum(np.log10(np.asarray(energy_gev, np.float64)), LG_THRESHOLD)
    channel = BLUE - np.digitize(lg, [LG_GREEN, LG_RED])
    red = np.minimum(np.arctan((lg - LG_RED) * 2.5) / np.arctan(3), 1)
    green, blue = np.abs(lg - LG_GREEN) ** 0.6, (lg - LG_THRESHOLD) ** 0.5
    return channel, np.choose(channel, [red, green, blue]).astype(np.float32)
