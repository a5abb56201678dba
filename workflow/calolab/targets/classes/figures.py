"""The standard figures of a class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from calolab.measures.ranks import roc_curve
from calolab.plotting.style import GREY, panel_grid, panels, plain
from calolab.targets.classes.measures import likeliest, ranking
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes

CAPTION = "ROC curves on the test events."
CONFUSION = "The answers for each true class, in percent, and as numbers of test events."
REJECTION = (
    "By how much a cut on a class's probability reduces the other events, against the share of "
    "the class that it keeps. A line ends where no other test event is left."
)
MOST_PANELS, MOST_WITH_NUMBERS = 6, 8


def roc_curves(target: Classes, models: Mapping[str, Rows]) -> Any:
    """Each class against the others; of two, the second alone."""
    names = [plain(name) for name in target.names]
    shown = range(len(names) == 2, len(names))
    figure, axes = panels(1, len(shown), height=4.6 if len(shown) == 1 else 3.4, sharey=True)
    for axis, index in zip(axes, shown, strict=True):
        for model, rows in models.items():
            axis.plot(*roc_curve(*ranking(target, index, rows)), label=plain(model))
        axis.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
        others = names[0] if len(names) == 2 else "other"
        axis.set(xlabel=f"{others} events kept", ylabel=f"{names[index]} events kept")
        axis.set(xlim=(0, 1), ylim=(0, 1))
    axes[-1].legend(loc="lower right")
    return figure


def confusion(target: Classes, rows: Rows) -> Any:
    names, count = [plain(name) for name in target.names], len(target.names)
    pairs = rows[target.label] * count + likeliest(target, rows)
    events = np.bincount(pairs, minlength=count**2).reshape(count, count)
    percent = 100 * events / events.sum(axis=1, keepdims=True).clip(min=1)
    figure, (axis,) = panels(height=(side := min(2.2 + 0.6 * count, 8)), width=side + 0.4)
    axis.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    for (row, column), share in np.ndenumerate(percent) if count <= MOST_WITH_NUMBERS else ():
        looks = {"ha": "center", "va": "center", "color": "white" if share > 60 else "black"}
        axis.text(column, row, f"{share:.1f}%\n{events[row, column]:,}", **looks)
    axis.set_xticks(range(count), names, rotation=45 * (count > 4))
    axis.set_yticks(range(count), names)
    axis.set(xlabel=f"predicted {plain(target.name)}", ylabel=f"true {plain(target.name)}")
    return figure


def rejection(target: Classes, models: Mapping[str, Rows]) -> Any:
    """Each class against the others."""
    names = [plain(name) for name in target.names[:MOST_PANELS]]
    figure, axes = panel_grid(len(names), sharey=True)
    for index, (axis, name) in enumerate(zip(axes, names, strict=True)):
        for model, rows in models.items():
            others, kept = roc_curve(*ranking(target, index, rows))
            axis.plot(100 * kept[others > 0], 1 / others[others > 0], label=plain(model))
        axis.set(xlabel=f"efficiency for {name} (%)", xlim=(50, 101), yscale="log")
    axes[0].set_ylabel("rejection of the others")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure
