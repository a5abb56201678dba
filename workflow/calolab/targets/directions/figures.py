"""The standard figure of a direction."""

from collections.abc import Mapping
from typing import Any

from calolab.plotting.style import panels, plain
from calolab.targets.directions.measures import angular_error_deg
from calolab.targets.objective import Rows
from calolab.targets.settings import Direction

CAPTION = "The share of the test events whose angular error is below each value."


def containment(target: Direction, models: Mapping[str, Rows]) -> Any:
    figure, (axis,) = panels()
    for model, rows in models.items():
        axis.ecdf(angular_error_deg(target, rows), label=plain(model))
    axis.set(xscale="log", xlabel="angular error (°)", ylabel="share of events within it")
    axis.legend(loc="upper left")
    return figure
