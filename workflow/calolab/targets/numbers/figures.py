"""The standard figure of a number."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from calolab.plotting.style import GREY, panels, plain
from calolab.targets.objective import Rows
from calolab.targets.settings import Number

CAPTION = (
    "The median of the test events' errors, and half the width of their central 68%, in bins of "
    "equal population."
)
MOST_BINS, FEWEST_IN_A_BIN = 10, 20


def response_and_resolution(target: Number, models: Mapping[str, Rows]) -> Any:
    figure, axes = panels(1, 2)
    for model, rows in models.items():
        true = rows[target.label]
        errors = (rows[target.name] - true) * (100 / true if target.positive else 1)
        bins = np.array_split(true.argsort(), np.clip(len(true) // FEWEST_IN_A_BIN, 1, MOST_BINS))
        low, middle, high = np.array([np.quantile(errors[b], [0.16, 0.5, 0.84]) for b in bins]).T
        for axis, values in zip(axes, (middle, (high - low) / 2), strict=True):
            axis.plot([np.median(true[b]) for b in bins], values, "o-", ms=3, label=plain(model))
    for axis, title in zip(axes, ("bias", "resolution"), strict=True):
        axis.set(xlabel=f"true {plain(target.name)}", ylabel=title + " (%)" * target.positive)
    axes[0].axhline(0, color=GREY, linestyle=":")
    axes[1].set_ylim(bottom=0)
    axes[1].legend()
    return figure
