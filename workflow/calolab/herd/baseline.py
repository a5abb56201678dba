"""`lateral_cut`: electron showers are the narrow ones."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.table import EventTable
from calolab.herd.features import NAMES, ORDERS
from calolab.herd.tabular import labelled, write_scores

SMALLEST_CUT_CM = 1e-6


def width_cm(features: Array, order: int) -> Array:
    return features[:, NAMES.index(f"lateral_{order}")].astype(np.float64) ** (1 / order)


def best_cut(width: Array, electron: Array) -> tuple[int, float]:
    """The most events that a cut on `width` gets right, and that cut."""
    distinct, level = np.unique(width, return_inverse=True)
    right = (electron == 0).sum() + np.cumsum(np.bincount(level, 2.0 * electron - 1))
    best = int(right.argmax())
    return int(right[best]), max(float(distinct[best : best + 2].mean()), SMALLEST_CUT_CM)


def predict(
    output: Path, training: list[Path], tables: list[Path], splits: list[str | None]
) -> None:
    """The training events choose the cut, and which of the four lateral moments to cut on."""
    features, electron = labelled(EventTable(training), "train")
    cuts = {n: best_cut(width_cm(features, n), electron) for n in range(1, ORDERS + 1)}
    order = max(cuts, key=lambda n: cuts[n][0])
    cut = cuts[order][1]
    print(f"an electron has M_lat({order})^(1/{order}) < {cut:.3f} cm")
    write_scores(output, tables, splits, lambda x: cut / (cut + width_cm(x, order)))
