"""Isotropic cosmic rays that cross the calorimeter."""

import numpy as np

from calolab.arrays import Array
from calolab.herd.detector import BOTTOM_FACE, NORMALS, OFFSETS_CM

SOURCE_RADIUS_CM = 65.0  # just outside the envelope's corners


def crossing(origin: Array, direction: Array) -> tuple[int, float]:
    """The face by which a line enters the envelope, and its path inside in cm (0 for a miss)."""
    slope = NORMALS @ direction
    with np.errstate(divide="ignore"):
        distance = (OFFSETS_CM - NORMALS @ origin) / slope
    entering = np.where(slope < 0, distance, -np.inf)
    leaving = np.where(slope >= 0, distance, np.inf)
    return int(entering.argmax()), max(float(leaving.min() - entering.max()), 0.0)


def draw_track(rng: np.random.Generator, min_path_cm: float) -> tuple[Array, Array]:
    """The origin and direction of a line that passes the acceptance."""
    while True:
        # The chord between two uniform points of a sphere is uniform and isotropic inside it.
        ends = rng.normal(size=(2, 3))
        origin, target = SOURCE_RADIUS_CM * ends / np.linalg.norm(ends, axis=1, keepdims=True)
        direction = (target - origin) / np.linalg.norm(target - origin)
        face, path_cm = crossing(origin, direction)
        if face != BOTTOM_FACE and path_cm >= min_path_cm:
            return origin, direction
