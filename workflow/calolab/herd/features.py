"""The paper's 18 features, Eqs. 1 to 3, for a whole batch of events at once."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events, read_events, write_events
from calolab.herd.detector import CUBE_CM
from calolab.herd.settings import Features
from calolab.herd.shower import Showers, find_showers, per_event

ORDERS = 4
SEGMENTS = 10
ROUNDING_CM = 1e-6  # cubes sit on a lattice, so some lie exactly on an edge
NAMES = (
    *(f"longitudinal_{n + 1}" for n in range(ORDERS)),
    *(f"lateral_{n + 1}" for n in range(ORDERS)),
    *(f"profile_{k + 1}" for k in range(SEGMENTS)),
)


def moments(showers: Showers, distance_cm: Array) -> Array:
    """Eqs. 1 and 2: M(n) = sum E_i distance_i^n / sum E_i, in cm^n. (N, 4)"""
    power, columns = np.ones_like(distance_cm), []
    for _ in range(ORDERS):
        power *= distance_cm
        columns.append(showers.shares @ power)
    return np.stack(columns, axis=1)


def profile(showers: Showers, energy_gev: Array, radius_cm: float) -> Array:
    """Eq. 3: energy per unit length near the axis, in GeV/cm. (N, 10)"""
    depth = showers.depth + ROUNDING_CM
    inside = showers.radius <= radius_cm + ROUNDING_CM
    length = per_event(np.maximum, np.where(inside, showers.depth, 0), showers.offsets)
    step = np.maximum(length, CUBE_CM) / SEGMENTS  # no shower is shorter than one cube
    owner = showers.owner[inside]
    segment = np.minimum((depth[inside] / step[owner]).astype(np.int64), SEGMENTS - 1)
    sums = np.bincount(owner * SEGMENTS + segment, energy_gev[inside], len(step) * SEGMENTS)
    return sums.reshape(-1, SEGMENTS) / step[:, None]


def paper_features(events: Events, profile_radius_cm: float) -> Array:
    """(N, 18), in the order of NAMES; zeros for an event with no hits."""
    showers = find_showers(events)
    return np.hstack(
        [
            moments(showers, showers.depth),
            moments(showers, showers.radius),
            profile(showers, events.hits["energy"], profile_radius_cm),
        ]
    )


def write_features(output: Path, table: Path, settings: Features) -> None:
    """A feature table is an event table with no hits and a column for each feature."""

    def of(events: Events) -> Events:
        values = paper_features(events, settings.profile_radius_cm).T.astype(np.float32, order="C")
        features = dict(zip(NAMES, values, strict=True))
        return Events(np.zeros_like(events.offsets), {}, events.columns | features)

    write_events(output, map(of, read_events(table)))
