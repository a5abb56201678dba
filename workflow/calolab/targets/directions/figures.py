"""The standard figures of a direction."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from calolab.measures.ranks import equal_bins
from calolab.plotting.style import panels, plain, spread_x
from calolab.targets.directions.measures import angular_error_deg
from calolab.targets.objective import Rows
from calolab.targets.settings import Direction

CAPTION = "The share of the test events whose angular error is below each value."
AGAINST_DEPOSIT = "The test events' angular errors, in bins of equal population."


def containment(target: Direction, models: Mapping[str, Rows]) -> Any:
    figure, (axis,) = panels()
    for model, rows in models.items():
        axis.ecdf(angular_error_deg(target, rows), label=plain(model))
    axis.set(xscale="log", xlabel="angular error (°)", ylabel="share of events within it")
    axis.legend(loc="upper left")
    return figure


def against_deposit(target: Direction, models: Mapping[str, Rows]) -> Any:
    figure, axes = panels(1, 2, sharex=True)
    for model, rows in models.items():
        errors, deposit = angular_error_deg(target, rows), rows["deposit"]
        bins = equal_bins(deposit)
        centres = [np.median(deposit[b]) for b in bins]
        axes[0].plot(centres, [errors[b].mean() for b in bins], "o-", ms=3)
        axes[1].plot(centres, [np.median(errors[b]) for b in bins], "o-", ms=3, label=plain(model))
    for axis, average in zip(axes, ("mean", "median"), strict=True):
        axis.set(xlabel="deposited energy", ylabel=f"{average} angular error (°)")
        spread_x(axis, centres[0], centres[-1])
        axis.set_ylim(bottom=0)
    axes[1].legend()
    return figure
