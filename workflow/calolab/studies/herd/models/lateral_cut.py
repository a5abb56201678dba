"""`lateral_cut`: electron showers are the narrow ones.

A proton that never showers is narrower still, so the cut has a floor too.
"""

from collections.abc import Callable

import numpy as np

from calolab.arrays import Array
from calolab.events.features import Features, features_in
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.studies.herd.features.paper_features import ORDERS, named_features

SMALLEST_CUT_CM = 1e-6


def width_cm(features: Features, order: int) -> Array:
    return features[f"lateral_{order}"].astype(np.float64) ** (1 / order)


def best_window(width: Array, electron: Array) -> tuple[int, float, float]:
    """The most events that `floor < width < cut` gets right, and that floor and cut."""
    distinct, level = np.unique(width, return_inverse=True)
    edges = np.r_[0, (distinct[:-1] + distinct[1:]) / 2, 2 * distinct[-1]].clip(SMALLEST_CUT_CM)
    lead = np.r_[0, np.cumsum(np.bincount(level, 2.0 * electron - 1))]  # of electrons, to each edge
    top = int(np.argmax(lead - np.minimum.accumulate(lead)))
    bottom = int(lead[: top + 1].argmin())
    return int((electron == 0).sum() + lead[top] - lead[bottom]), edges[bottom], edges[top]


def fit(training: EventTable, profile_radius_cm: float) -> Callable[[Events], dict[str, Array]]:
    """The training events choose the cut, and which of the four lateral moments to cut on."""
    known = training.take(rows_of(training, "train"))
    features, electron = features_in(known), known.columns["electron"]
    windows = {n: best_window(width_cm(features, n), electron) for n in range(1, ORDERS + 1)}
    order = max(windows, key=lambda n: windows[n][0])
    _, floor, cut = windows[order]
    print(f"an electron has {floor:.3f} cm < M_lat({order})^(1/{order}) < {cut:.3f} cm")

    def predict(events: Events) -> dict[str, Array]:
        width = width_cm(named_features(events, profile_radius_cm), order)
        return {"score": np.where(width < floor, width / (width + floor), cut / (cut + width))}

    return predict
