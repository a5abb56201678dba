"""A direction in NumPy."""

from collections.abc import Sequence

import numpy as np

from calolab.arrays import Array
from calolab.targets.directions.sphere import degrees_between, unit_vectors
from calolab.targets.objective import Objective, Rows
from calolab.targets.settings import Direction


def directions_in(rows: Rows, names: Sequence[str]) -> Array:
    """Unit vectors from the columns φ and θ, or x, y and z."""
    if len(names) == 2:
        return unit_vectors(*(rows[name] for name in names))
    vectors = np.stack([rows[name] for name in names], axis=1).astype(np.float64)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class DirectionObjective(Objective):
    def __init__(self, target: Direction) -> None:
        self.target, self.xgboost = target, {"objective": "reg:squarederror"}

    def truth(self, rows: Rows) -> Array:
        return directions_in(rows, self.target.labels)

    def losses(self, raw: Array, truth: Array) -> Array:
        return np.radians(degrees_between(raw, truth))

    def trivial(self, truth: Array) -> Array:
        return truth.mean(axis=0)

    def columns(self, raw: Array) -> dict[str, Array]:
        return self.target.columns(raw, np)
