"""The standard figure of a number."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import nnls

from calolab.arrays import Array
from calolab.measures.ranks import equal_bins
from calolab.plotting.style import GREY, panels, plain, spread_x
from calolab.targets.objective import Rows
from calolab.targets.settings import Number

CAPTION = (
    "The median of the test events' errors, and half the width of their central 68%, in bins of "
    "equal population."
)
FIT = "A dashed line is the fit a/√E ⊕ b, with E in the label's unit."


def resolution_terms(energy: Array, resolution: Array) -> tuple[float, float]:
    """a and b of a/√E ⊕ b, each point counting by its relative error."""
    weights = 1 / resolution.clip(min=1e-9) ** 2
    squares, _ = nnls(np.column_stack([weights / energy, weights]), np.ones(len(energy)))
    return float(squares[0] ** 0.5), float(squares[1] ** 0.5)


def response_and_resolution(
    target: Number, models: Mapping[str, Rows], is_energy: bool = False
) -> Any:
    figure, axes = panels(1, 2)
    for model, rows in models.items():
        true, label = rows[target.label], plain(model)
        errors = (rows[target.name] - true) * (100 / true if target.positive else 1)
        bins = equal_bins(true)
        low, middle, high = np.array([np.quantile(errors[b], [0.16, 0.5, 0.84]) for b in bins]).T
        centres, resolution = np.array([np.median(true[b]) for b in bins]), (high - low) / 2
        (line,) = axes[0].plot(centres, middle, "o-", ms=3)
        if is_fitted := is_energy and len(np.unique(centres)) > 2:
            a, b = resolution_terms(centres, resolution)
            energy = np.geomspace(centres[0], centres[-1])
            fitted = np.sqrt(a**2 / energy + b**2)
            axes[1].plot(energy, fitted, "--", color=line.get_color(), linewidth=1)
            label += f": {a:.3g}%/√E ⊕ {b:.2g}%"
        style = "o" if is_fitted else "o-"
        axes[1].plot(centres, resolution, style, ms=3, color=line.get_color(), label=label)
    for axis, title in zip(axes, ("bias", "resolution"), strict=True):
        axis.set(xlabel=f"true {plain(target.name)}", ylabel=title + " (%)" * target.positive)
        spread_x(axis, centres[0], centres[-1])
    axes[0].axhline(0, color=GREY, linestyle=":")
    axes[1].set_ylim(0, 1.25 * axes[1].get_ylim()[1])
    axes[1].legend()
    return figure
