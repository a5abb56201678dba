"""The standard figure of a class."""

from collections.abc import Mapping
from typing import Any

from calolab.measures.ranks import roc_curve
from calolab.plotting.style import GREY, panels, plain
from calolab.targets.classes.measures import ranking
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes

CAPTION = "ROC curves on the test events."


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
