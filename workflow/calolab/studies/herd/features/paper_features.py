"""The paper's 18 features, Eqs. 1 to 3, for a whole batch of events at once."""

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.herd.detector.cubes import CENTRES_CM, CUBE_CM
from calolab.studies.herd.features.paper_equations import fill_features

ORDERS = 4
SEGMENTS = 10
NAMES = (
    *(f"longitudinal_{n + 1}" for n in range(ORDERS)),
    *(f"lateral_{n + 1}" for n in range(ORDERS)),
    *(f"profile_{k + 1}" for k in range(SEGMENTS)),
)


def paper_features(events: Events, profile_radius_cm: float) -> Array:
    """(N, 18), in the order of NAMES; zeros for an event with no hits."""
    features = np.zeros((len(events), len(NAMES)))
    if len(events):
        # Copies of one type each, since numba would compile again for any other.
        hits = events.hits["cell"].astype(np.int16), events.hits["energy"].astype(np.float32)
        sizes = float(profile_radius_cm), CUBE_CM
        fill_features(features, events.offsets.astype(np.int64), *hits, CENTRES_CM, *sizes)
    return features


def named_features(events: Events, profile_radius_cm: float) -> dict[str, Array]:
    return dict(zip(NAMES, paper_features(events, profile_radius_cm).T, strict=True))
