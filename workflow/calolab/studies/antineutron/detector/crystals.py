"""The shapes and places of BESIII's 6,240 CsI crystals, from pybes3, in cm."""

from functools import cache

import numpy as np
import pybes3

from calolab.arrays import Array


def _points(column: str) -> Array:
    table = pybes3.get_emc_geom_table()
    return np.stack([table[column.format(axis)] for axis in "xyz"], axis=-1)


@cache
def centres_cm() -> Array:
    """(6240, 3), in pybes3's order."""
    return _points("center_{}")


def corners_cm() -> Array:
    """(6240, 2, 4, 3): the front and the back face of each crystal."""
    corners = np.stack([_points(f"points_{{}}_{index}") for index in range(8)], axis=1)
    faces = corners.reshape(-1, 2, 4, 3).copy()
    five_sided = np.linalg.norm(corners[:, 4] - corners[:, 0], axis=-1) < 15
    for crystal in np.flatnonzero(five_sided):
        faces[crystal] = _four_sided(corners[crystal])
    return faces


def _four_sided(listed: Array) -> Array:
    """A five-sided end-cap crystal is listed as its five front corners and three back ones.

    Leave out the flattest front corner, and scale the front face to get the back.
    """
    front, back = listed[:5], listed[5:]
    to_previous, to_next = np.roll(front, 1, axis=0) - front, np.roll(front, -1, axis=0) - front
    flattest = np.linalg.norm(np.cross(to_previous, to_next), axis=-1).argmin()
    kept = np.delete(front, flattest, axis=0)
    scale = np.linalg.norm(back[2] - back[0]) / np.linalg.norm(front[2] - front[0])
    return np.stack([kept, back[0] + scale * (kept - front[0])])
