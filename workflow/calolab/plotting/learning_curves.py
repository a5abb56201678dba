"""Learning curves, from the history in a model file."""

from collections.abc import Mapping, Sequence
from typing import Any

from calolab.plotting.style import COLOURS, panel_grid, panels, plain

History = list[dict[str, float]]


def learning_curves(history: History, terms: Mapping[str, str]) -> Any:
    """One panel for each term, given with its axis label."""
    figure, axes = panels(1, len(terms), height=3.0)
    steps = [entry["step"] for entry in history]
    for axis, (term, label) in zip(axes, terms.items(), strict=True):
        for split, colour in zip(("train", "validation"), COLOURS, strict=False):
            if (name := f"{split}_{term}") in history[0]:
                axis.plot(steps, [e[name] for e in history], "o-", ms=3, color=colour, label=split)
        axis.set(xlabel="step", ylabel=label)
        axis.legend()
    return figure


def compared_curves(histories: Mapping[str, Sequence[History]], runs: Sequence[str]) -> Any:
    """A panel for each model, with its validation score in each run."""
    figure, axes = panel_grid(len(histories), height=3.0)
    for axis, (model, each) in zip(axes, histories.items(), strict=True):
        for run, history in zip(runs, each, strict=True):
            scores = [entry.get("score", entry.get("validation_loss")) for entry in history]
            axis.plot([entry["step"] for entry in history], scores, "o-", ms=3, label=plain(run))
        axis.set(title=plain(model), xlabel="step", ylabel="validation score (lower is better)")
    axes[0].legend()
    return figure
