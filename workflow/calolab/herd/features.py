"""The paper's 18 features, Eqs. 1 to 3, for a whole batch of events at once."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events, read_events, write_events
from calolab.herd.detector import CENTRES_CM, CUBE_CM
from calolab.herd.settings import Features

ORDERS = 4
SEGMENTS = 10
NAMES = (
    *(f"longitudinal_{n + 1}" for n in range(ORDERS)),
    *(f"lateral_{n + 1}" for n in range(ORDERS)),
    *(f"profile_{k + 1}" for k in range(SEGMENTS)),
)


def paper_features(events: Events, profile_radius_cm: float) -> Array:
    """(N, 18), in the order of NAMES; zeros for an event with no hits."""
    from calolab.herd.shower import fill_features  # jobs that need only NAMES are spared numba

    features = np.zeros((len(events), len(NAMES)))
    if len(events):
        # Copies of one type each, since numba would compile again for any other.
        hits = events.hits["cell"].astype(np.int16), events.hits["energy"].astype(np.float32)
        sizes = float(profile_radius_cm), CUBE_CM
        fill_features(features, events.offsets.astype(np.int64), *hits, CENTRES_CM, *sizes)
    return features


def write_features(output: Path, table: Path, settings: Features) -> None:
    """A feature table is an event table with no hits and a column for each feature."""

    def of(events: Events) -> Events:
        values = paper_features(events, settings.profile_radius_cm).T.astype(np.float32, order="C")
        features = dict(zip(NAMES, values, strict=True))
        return Events(np.zeros_like(events.offsets), {}, events.columns | features)

    write_events(output, map(of, read_events(table)))
