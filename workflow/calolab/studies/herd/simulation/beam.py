"""Isotropic cosmic rays that cross the calorimeter."""

from typing import NamedTuple

import numpy as np

from calolab.arrays import Array
from calolab.seeds import stream
from calolab.studies.herd.detector.bands import RANGE_GEV
from calolab.studies.herd.detector.cubes import BOTTOM_FACE, NORMALS, OFFSETS_CM

SOURCE_RADIUS_CM = 65.0  # just outside the envelope's corners


class CosmicRay(NamedTuple):
    kinetic_gev: float
    origin_cm: Array
    direction: Array
    rng: np.random.Generator
    """The event's own stream, which goes on to seed its shower."""


def crossing(origin: Array, direction: Array) -> tuple[int, float, float]:
    """The face by which a line enters the envelope, the cm to that face, and the cm inside."""
    slope = NORMALS @ direction
    with np.errstate(divide="ignore"):
        distance = (OFFSETS_CM - NORMALS @ origin) / slope
    entering = np.where(slope < 0, distance, -np.inf)
    leaving = np.where(slope >= 0, distance, np.inf)
    entry_cm = float(entering.max())
    return int(entering.argmax()), entry_cm, max(float(leaving.min()) - entry_cm, 0.0)


def draw_track(rng: np.random.Generator, min_path_cm: float) -> tuple[Array, Array]:
    """The origin and direction of a line that passes the acceptance."""
    while True:
        # The chord between two uniform points of a sphere is uniform and isotropic inside it.
        ends = rng.normal(size=(2, 3))
        origin, target = SOURCE_RADIUS_CM * ends / np.linalg.norm(ends, axis=1, keepdims=True)
        direction = (target - origin) / np.linalg.norm(target - origin)
        face, _, path_cm = crossing(origin, direction)
        if face != BOTTOM_FACE and path_cm >= min_path_cm:
            return origin, direction


def cosmic_ray(seed: int, band: str, number: int, min_path_cm: float) -> CosmicRay:
    rng = stream(seed, "herd", band, number)
    kinetic_gev = np.exp(rng.uniform(*np.log(RANGE_GEV[band])))  # a spectrum of 1/E
    return CosmicRay(kinetic_gev, *draw_track(rng, min_path_cm), rng)
