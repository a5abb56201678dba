"""Directions: azimuth φ in −π…π and polar angle θ in 0…π, in radians."""

import numpy as np

from calolab.arrays import Array


def unit_vectors(phi: Array, theta: Array) -> Array:
    phi, theta = np.asarray(phi, np.float64), np.asarray(theta, np.float64)
    return np.stack([np.cos(phi) * np.sin(theta), np.sin(phi) * np.sin(theta), np.cos(theta)], -1)


def angles(vectors: Array) -> tuple[Array, Array]:
    """φ and θ of vectors (..., 3) of any length."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.arctan2(y, x), np.arctan2(np.hypot(x, y), z)


def degrees_between(first: Array, second: Array) -> Array:
    """Unlike arccos, this keeps its precision near 0° and 180°."""
    sine = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.degrees(np.arctan2(sine, (first * second).sum(axis=-1)))
