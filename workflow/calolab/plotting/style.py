"""How every figure looks."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
WIDTH_INCHES = 9.0

mpl.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.titlesize": 10,
        "figure.dpi": 110,
        "font.size": 10,
        "image.cmap": "viridis",
        "legend.fontsize": 9,
        "legend.frameon": False,
        "xtick.direction": "in",
        "ytick.direction": "in",
    }
)


def panels(rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any) -> tuple[Any, Any]:
    """A figure as wide as the page, or narrower for one column, and its axes as a flat array."""
    width = options.pop("width", WIDTH_INCHES if columns > 1 else 6.0)
    figure = Figure((width, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def panel_grid(count: int, **options: Any) -> tuple[Any, Any]:
    """So many panels, in rows of three at most."""
    columns = min(count, 3)
    figure, axes = panels(-(-count // columns), columns, **options)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def spread_x(axis: Any, low: float, high: float) -> None:
    """A log scale for values that span a factor of ten, with labels that do not run together."""
    if high > 10 * low > 0:
        axis.set_xscale("log")
        axis.xaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,)))
        axis.xaxis.set_major_formatter("{x:g}")
        axis.xaxis.set_minor_formatter(NullFormatter())


def plain(name: str) -> str:
    """A user's name as a label: no mathematics, and no leading underscore to hide it."""
    return "\u200b" * name.startswith("_") + name.replace("$", r"\$")
