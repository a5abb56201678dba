"""Proton rejection, and what is left of the protons under cosmic-ray spectra."""

import math

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.measures.classification import UNKNOWN
from calolab.measures.intervals import Estimate
from calolab.studies.herd.settings import Spectra

EFFICIENCIES_PCT = (90, 99)
PIVOT_GEV = 100.0  # where `protons_per_electron` holds
STRATA_PER_DECADE = 4


def cut_for(efficiency: float, electron_scores: Array, weights: Array | None = None) -> float:
    """The highest cut that keeps at least this share of the electrons, as `score >= cut`."""
    if not len(electron_scores):
        return math.nan
    return -float(np.quantile(-electron_scores, efficiency, weights=weights, method="inverted_cdf"))


def surviving_share(passed: Array, weights: Array) -> Estimate:
    """By Fay and Feuer's (1997) interval for a weighted Poisson count.

    It allows for one more survivor of the largest weight, and with equal weights it is Garwood's.
    Where none survives, the value is the one-sided 95% upper limit, and there is no lower end.
    """
    if not len(passed):
        return UNKNOWN
    weights = weights / weights.sum()
    share, variance, largest = weights[passed].sum(), (weights[passed] ** 2).sum(), weights.max()

    def quantile(level: float, mean: float, variance: float) -> float:
        return min(1.0, float(stats.gamma.ppf(level, mean**2 / variance, scale=variance / mean)))

    if not passed.any():
        limit = quantile(0.95, largest, largest**2)
        return Estimate(limit, math.nan, limit)
    high = quantile(0.975, share + largest, variance + largest**2)
    return Estimate(min(1.0, float(share)), quantile(0.025, share, variance), high)


def rejection(survival: Estimate) -> Estimate:
    """Protons for each one that survives; a lower limit where none does."""
    if survival is UNKNOWN:
        return UNKNOWN
    return Estimate(1 / survival.value, 1 / survival.high, 1 / survival.low)


def contamination_pct(survival: Estimate, protons: float, electrons_kept: float) -> Estimate:
    """The protons' share of all that passes. The interval is that of the protons' survival."""
    left = (protons * share for share in (survival.value, survival.low, survival.high))
    return Estimate(*(100 * count / (count + electrons_kept) for count in left))


def _flux_between(low_gev: Array, high_gev: Array, index: float) -> Array:
    """The integral of (E / PIVOT)^-index."""
    above_low, above_high = ((edge / PIVOT_GEV) ** (1 - index) for edge in (low_gev, high_gev))
    return PIVOT_GEV * (above_low - above_high) / (index - 1)


def sampled_range(energy_gev: Array) -> Array:
    """The true energies that a sample fills: its extremes and one mean gap more, within strata."""
    place = STRATA_PER_DECADE * np.log10(energy_gev)
    first, last = np.floor(place.min()), np.floor(place.max())
    low = place.min() - (first + 1 - place.min()) / (place < first + 1).sum()
    high = place.max() + (place.max() - last) / (place >= last).sum()
    return 10 ** (np.array([max(low, first), min(high, last + 1)]) / STRATA_PER_DECADE)


def spectrum_weights(energy_gev: Array, index: float) -> Array:
    """Turns one species' events into the spectrum (E / PIVOT)^-index.

    Each stratum of true energy gets the flux that belongs to it, shared as for a 1/E sample. That
    joins bands of any sizes, and needs no knowledge of how a user's events were generated.
    """
    if not len(energy_gev):
        return energy_gev
    ends = sampled_range(energy_gev)
    strata, member = np.unique(
        np.floor(STRATA_PER_DECADE * np.log10(energy_gev)), return_inverse=True
    )
    low, high = (np.clip(10 ** ((strata + end) / STRATA_PER_DECADE), *ends) for end in (0, 1))
    shape = energy_gev ** (1 - index)
    return shape * (_flux_between(low, high, index) / np.bincount(member, shape))[member]


def cosmic_weights(energy_gev: Array, electron: Array, spectra: Spectra) -> Array:
    weights, is_electron = np.zeros(len(energy_gev)), electron == 1
    weights[is_electron] = spectrum_weights(energy_gev[is_electron], spectra.electron_index)
    protons = spectrum_weights(energy_gev[~is_electron], spectra.proton_index)
    weights[~is_electron] = spectra.protons_per_electron * protons
    return weights


def coverage(
    deposit_bin_gev: tuple[float, float], energy_gev: Array, deposit_gev: Array, index: float
) -> float:
    """The share of a bin's flux that comes from within the range of these events' true energies.

    Beyond that range, particles are taken to deposit the same fractions of their energy.
    """
    response = (deposit_gev / energy_gev)[deposit_gev > 0]
    if not len(response):
        return 0.0
    needed = [edge / response for edge in deposit_bin_gev]
    ends = sampled_range(energy_gev)
    low, high = (energies.clip(*ends) for energies in needed)
    whole = _flux_between(needed[0], needed[1], index).sum()
    return float(_flux_between(low, high, index).sum() / whole)
