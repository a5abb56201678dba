"""`lateral_cut`: electron showers are the narrow ones.

A proton that never showers is narrower still, so the cut has a floor too.
"""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.table import EventTable
from calolab.herd.features import NAMES, ORDERS
from calolab.herd.tabular import labelled, write_scores

SMALLEST_CUT_CM = 1e-6


def width_cm(features: Array, order: int) -> Array:
    return features[:, NAMES.index(f"lateral_{order}")].astype(np.float64) ** (1 / order)


def best_window(width: Array, electron: Array) -> tuple[int, float, float]:
    """The most events that `floor < width < cut` gets right, and that floor and cut."""
    distinct, level = np.unique(width, return_inverse=True)
    edges = np.r_[0, (distinct[:-1] + distinct[1:]) / 2, 2 * distinct[-1]].clip(SMALLEST_CUT_CM)
    lead = np.r_[0, np.cumsum(np.bincount(level, 2.0 * electron - 1))]  # of electrons, to each edge
    top = int(np.argmax(lead - np.minimum.accumulate(lead)))
    bottom = int(lead[: top + 1].argmin())
    return int((electron == 0).sum() + lead[top] - lead[bottom]), edges[bottom], edges[top]


def predict(
    output: Path, training: list[Path], tables: list[Path], splits: list[str | None]
) -> None:
    """The training events choose the cut, and which of the four lateral moments to cut on."""
    features, electron = labelled(EventTable(training), "train")
    windows = {n: best_window(width_cm(features, n), electron) for n in range(1, ORDERS + 1)}
    order = max(windows, key=lambda n: windows[n][0])
    _, floor, cut = windows[order]
    print(f"an electron has {floor:.3f} cm < M_lat({order})^(1/{order}) < {cut:.3f} cm")

    def score(features: Array) -> Array:
        width = width_cm(features, order)
        return np.where(width < floor, width / (width + floor), cut / (cut + width))

    write_scores(output, tables, splits, score)
