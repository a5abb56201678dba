"""A parametrised response, loosely after CMS, that turns particles into a jet image.

A shower is a number of equal spots of energy, scattered about the point of impact with the
profile f(r) = 2rR²/(r² + R²)², half of which lies within R.
"""

from typing import NamedTuple

import numpy as np

from calolab.arrays import Array
from calolab.studies.jets.detector.grid import PITCH, SIDE, TOWER
from calolab.studies.jets.settings import Response

GEV_PER_TESLA_METRE = 0.299792458
BARREL_RADIUS_M, ENDCAP_Z_M = 1.29, 3.15
TRACKER_MAX_ETA = 2.5
MIP_ECAL_GEV, MIP_HCAL_GEV = 0.25, 2.0
EARLY_SHOWER_CHANCE, EARLY_SHOWER_MAX_SHARE = 0.6, 0.6
"""How often a hadron starts to shower in the ECAL, and the most of its energy that stays there."""
PHOTON_RADIUS, HADRON_RADIUS_ECAL, HADRON_RADIUS_HCAL = 0.4, 1.2, 3.0
"""R, in pixels."""
ECAL_SPOT_GEV, HCAL_SPOT_GEV, MAX_SPOTS = 0.025, 0.2, 4000
SEARCH_TOWERS = 4
"""The image is centred on the hottest tower within this many of the jet's axis."""
WINDOW = SIDE + 2 * SEARCH_TOWERS * TOWER

NEUTRINOS = (12, 14, 16)
POSITIVE = (-11, -13, 211, 321, 2212, 3222, -3112, -3312, -3334)
"""Long-lived particles of charge +1, by PDG id."""


class Particles(NamedTuple):
    pt_gev: Array
    eta: Array
    phi: Array
    pdg: Array

    def where(self, kept: Array) -> Particles:
        return Particles(*(values[kept] for values in self))


def wrapped(phi: Array) -> Array:
    return np.asarray((phi + np.pi) % (2 * np.pi) - np.pi)


def charge_of(pdg: Array) -> Array:
    return np.asarray(np.isin(pdg, POSITIVE).astype(np.int8) - np.isin(-pdg, POSITIVE))


def bend(particles: Particles, charge: Array, field_tesla: float) -> Array:
    """The shift in φ at the calorimeter's face; NaN where the track curls up before it."""
    radius_m = ENDCAP_Z_M / np.maximum(np.abs(np.sinh(particles.eta)), ENDCAP_Z_M / BARREL_RADIUS_M)
    sine = -charge * GEV_PER_TESLA_METRE * field_tesla * radius_m / (2 * particles.pt_gev)
    return np.asarray(np.arcsin(np.where(np.abs(sine) < 1, sine, np.nan)))


def smeared(values: Array, resolution: Array, rng: np.random.Generator) -> Array:
    """Gamma-distributed, so that the mean stays and nothing turns negative."""
    variance = np.maximum(resolution**2, 1e-12)
    return np.asarray(values * rng.gamma(1 / variance, variance))


def binned(row: Array, column: Array, weight: Array) -> Array:
    inside = (row >= 0) & (row < WINDOW) & (column >= 0) & (column < WINDOW)
    pixel = row[inside].astype(np.int64) * WINDOW + column[inside].astype(np.int64)
    return np.bincount(pixel, weight[inside], WINDOW**2).reshape(WINDOW, WINDOW)


def showers(
    row: Array, column: Array, gev: Array, radius: Array, spot_gev: float, rng: np.random.Generator
) -> Array:
    spots = np.minimum(np.ceil(gev / spot_gev), MAX_SPOTS).astype(np.int64)
    owner = np.repeat(np.arange(len(gev)), spots)
    within, turn = rng.random((2, len(owner)), np.float32)
    distance, angle = radius[owner] * np.sqrt(within / (1 - within)), 2 * np.pi * turn
    return binned(
        row[owner] + distance * np.cos(angle),
        column[owner] + distance * np.sin(angle),
        gev[owner] / spots[owner],
    )


def deposits(
    particles: Particles, charge: Array, response: Response, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Each particle's energy in the ECAL, its shower's radius there, and its energy in the HCAL."""
    gev = particles.pt_gev * np.cosh(particles.eta)
    kind = np.abs(particles.pdg)
    electromagnetic, muon = (kind == 11) | (kind == 22), kind == 13
    early = ~electromagnetic & ~muon & (rng.random(len(gev)) < EARLY_SHOWER_CHANCE)

    ecal = np.minimum(gev, MIP_ECAL_GEV * np.abs(charge))
    ecal = np.where(early, gev * rng.uniform(0, EARLY_SHOWER_MAX_SHARE, len(gev)), ecal)
    ecal = np.where(electromagnetic, gev, ecal)
    hcal = np.minimum(gev - ecal, np.where(muon, MIP_HCAL_GEV, np.inf))

    def measured(true: Array, stochastic: float, constant: float) -> Array:
        resolution = np.hypot(stochastic / np.sqrt(np.maximum(true, 1e-3)), constant)
        return smeared(true, resolution, rng)

    return (
        measured(ecal, response.ecal_stochastic, response.ecal_constant),
        np.where(early, HADRON_RADIUS_ECAL, PHOTON_RADIUS),
        measured(hcal, response.hcal_stochastic, response.hcal_constant),
    )


def jet_image(
    particles: Particles, eta: float, phi: float, response: Response, rng: np.random.Generator
) -> Array:
    """The image (3, 125, 125) in GeV around a jet whose axis is at `eta`, `phi`."""
    half_width = WINDOW * PITCH / 2
    near = np.abs(particles.eta - eta) < half_width + 2 * TOWER * PITCH
    particles = particles.where(near & ~np.isin(np.abs(particles.pdg), NEUTRINOS))
    charge = charge_of(particles.pdg)

    # The window's middle tower is the one that holds the axis; towers do not move with the jet.
    eta, phi = (np.floor(np.array([eta, phi]) / (TOWER * PITCH)) + 0.5) * TOWER * PITCH
    row = (particles.eta - eta + half_width) / PITCH
    column = (wrapped(particles.phi - phi) + half_width) / PITCH

    tracked = (charge != 0) & (np.abs(particles.eta) < TRACKER_MAX_ETA)
    tracked &= particles.pt_gev > response.track_threshold_gev
    tracked &= rng.random(len(row)) < response.track_efficiency
    pt_gev = particles.pt_gev[tracked]
    resolution = np.hypot(response.track_constant, response.track_slope_per_gev * pt_gev)
    tracks = binned(row[tracked], column[tracked], smeared(pt_gev, resolution, rng))

    impact = wrapped(particles.phi + bend(particles, charge, response.field_tesla) - phi)
    arrives = np.abs(impact) < half_width + 2 * TOWER * PITCH
    row, column = row[arrives], (impact[arrives] + half_width) / PITCH
    ecal_gev, radius, hcal_gev = deposits(particles.where(arrives), charge[arrives], response, rng)
    ecal = showers(row, column, ecal_gev, radius, ECAL_SPOT_GEV, rng)
    ecal[ecal < response.ecal_threshold_gev] = 0
    hcal = showers(row, column, hcal_gev, np.full(len(row), HADRON_RADIUS_HCAL), HCAL_SPOT_GEV, rng)
    towers = hcal.reshape(WINDOW // TOWER, TOWER, -1, TOWER).sum(axis=(1, 3))
    towers[towers < response.hcal_threshold_gev] = 0
    hcal = (towers / TOWER**2).repeat(TOWER, axis=0).repeat(TOWER, axis=1)

    top, left = TOWER * hottest_tower(towers)
    crop = np.s_[top : top + SIDE, left : left + SIDE]
    return np.stack([tracks[crop], ecal[crop], hcal[crop]], dtype=np.float32)


def hottest_tower(towers: Array) -> Array:
    """Its row and column within the searched square; the axis's own tower if all are empty."""
    first = len(towers) // 2 - SEARCH_TOWERS
    searched = towers[first:-first, first:-first]
    if not searched.any():
        return np.array([SEARCH_TOWERS, SEARCH_TOWERS])
    return np.array(np.unravel_index(searched.argmax(), searched.shape))
