"""Learning curves, from the history in a model file."""

from collections.abc import Mapping
from typing import Any

from calolab.plotting.style import COLOURS, panels


def learning_curves(history: list[dict[str, float]], terms: Mapping[str, str]) -> Any:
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
