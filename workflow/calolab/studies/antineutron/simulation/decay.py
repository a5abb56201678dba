"""J/ψ → p π⁻ n̄ at rest, by three-body phase space. Momenta are in GeV/c."""

import numpy as np

from calolab.arrays import Array

JPSI_GEV = 3.0969
PDG_CODES = (2212, -211, -2112)
MASSES_GEV = np.array([0.938272, 0.139570, 0.939565])
CHARGES = (1, -1)  # of the two tracks

MAX_COS_THETA, MIN_TRACK_PT_GEV = 0.93, 0.1
BARREL_RADIUS_CM, END_CAP_Z_CM = 94.0, 138.5
GEV_PER_TESLA_CM = 0.00299792458


def draw_decay(rng: np.random.Generator) -> Array:
    """(3, 3): the momenta of the p, the π⁻ and the n̄."""
    release = JPSI_GEV - MASSES_GEV.sum()
    while True:
        # Phase space is flat in the energies, wherever the momenta can close a triangle.
        kinetic = release * rng.dirichlet(np.ones(3))
        a, b, c = np.sqrt(kinetic * (kinetic + 2 * MASSES_GEV))
        cosine = (c * c - a * a - b * b) / (2 * a * b)
        if abs(cosine) < 1:
            break
    along, other = rng.normal(size=(2, 3))
    across = np.cross(along, other)
    along, across = along / np.linalg.norm(along), across / np.linalg.norm(across)
    proton, pion = a * along, b * (cosine * along + np.sqrt(1 - cosine**2) * across)
    return np.stack([proton, pion, -proton - pion])


def draw_accepted_decay(rng: np.random.Generator) -> Array:
    while True:
        momenta = draw_decay(rng)
        cos_theta = momenta[:, 2] / np.linalg.norm(momenta, axis=1)
        track_pt = np.hypot(*momenta[:2, :2].T)
        if (np.abs(cos_theta) < MAX_COS_THETA).all() and (track_pt > MIN_TRACK_PT_GEV).all():
            return momenta


def impact_point_cm(momentum: Array, charge: int, field_tesla: float) -> Array:
    """Where a helix from the origin first meets the calorimeter, for a field along +z."""
    pt = np.hypot(*momentum[:2])
    radius = pt / (GEV_PER_TESLA_CM * field_tesla)
    rise = radius * momentum[2] / pt  # z gained per radian turned
    reach = BARREL_RADIUS_CM / (2 * radius)
    turn = min(2 * np.arcsin(reach) if reach < 1 else np.inf, END_CAP_Z_CM / abs(rise))
    chord = 2 * radius * np.sin(turn / 2)
    phi = np.arctan2(momentum[1], momentum[0]) - charge * turn / 2
    return np.array([chord * np.cos(phi), chord * np.sin(phi), rise * turn])
