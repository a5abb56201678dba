"""Figures of the predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from scipy.special import logit

from calolab.measures.intervals import Estimate
from calolab.measures.ranks import roc_curve
from calolab.plotting.style import COLOURS, GREY, panels, plain
from calolab.studies.herd.evaluation.cosmic_spectra import WorkingPoint
from calolab.studies.herd.evaluation.rejection import EFFICIENCIES_PCT
from calolab.studies.herd.evaluation.scores_by_band import Scored

SUREST = 1e-9
MOST_FEATURES = 20


def _colours(models: Sequence[str]) -> dict[str, str]:
    """The baseline, which comes first, is grey; the species keep the first two colours."""
    palette = COLOURS[2:]
    return {m: palette[(i - 1) % len(palette)] if i else GREY for i, m in enumerate(models)}


def _legend(figure: Any, colours: Mapping[str, str]) -> None:
    keys = [Line2D([], [], color=colour, label=plain(model)) for model, colour in colours.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=min(len(keys), 5))


def roc_curves(samples: Mapping[str, Scored]) -> Any:
    columns, colours = min(2, len(samples)), _colours(list(next(iter(samples.values())).by_band))
    figure, axes = panels(-(-len(samples) // columns), columns)
    for axis, (name, sample) in zip(axes, samples.items(), strict=False):
        for model, covered in sample.models():
            false, true = roc_curve(covered.electron, covered.scores(model))
            axis.plot(100 * false, 100 * true, color=colours[model])
        one_proton = 100 / max(np.sum(~sample.electron), 2)
        axis.set(xscale="log", xlim=(0.8 * one_proton, 100), ylim=(50, 101), title=plain(name))
        axis.set(xlabel="protons that pass (%)", ylabel="electron efficiency (%)")
    _legend(figure, colours)
    for unused in axes[len(samples) :]:
        unused.remove()
    return figure


def score_distributions(model: str, bands: Mapping[str, Scored]) -> Any:
    figure, axes = panels(1, len(bands), height=3.0)
    for axis, (band, sample) in zip(axes, bands.items(), strict=True):
        log_odds = logit(sample.scores(model).clip(SUREST, 1 - SUREST))
        reach = max(np.abs(log_odds).max(), 1)
        edges = np.linspace(-reach, reach, 41)
        for species, members in (("electrons", sample.electron), ("protons", ~sample.electron)):
            wrong = np.sum((log_odds[members] > 0) != (species == "electrons"))
            label = f"{species}: {wrong:,} of {members.sum():,} wrong"
            axis.stairs(np.histogram(log_odds[members], edges)[0], edges, label=label)
        axis.axvline(0, ymax=0.75, color=GREY, linestyle="--", linewidth=1)
        axis.set(xlabel="ln(score / (1 − score))", ylabel="test events", title=band, yscale="log")
        axis.set_ylim(0.5, max(len(sample), 10) ** 1.25)
        axis.locator_params(axis="x", nbins=7)
        axis.legend(loc="upper center")
    return figure


def importances(gains: Mapping[str, Mapping[str, float]]) -> Any:
    """All features in their own order where they fit, else the most useful ones."""
    figure, axes = panels(1, len(gains), height=4.0, sharey=True)
    for axis, (band, gain) in zip(axes, gains.items(), strict=True):
        shown = list(gain)
        if len(shown) > MOST_FEATURES:
            shown = sorted(gain, key=lambda name: -gain[name])[:MOST_FEATURES]
        axis.barh(shown, [100 * gain[name] / (sum(gain.values()) or 1) for name in shown])
        axis.set(xlabel="share of the total gain (%)", title=band, ylim=(len(shown) - 0.4, -0.6))
    return figure


def _mark(axis: Any, x: float, estimate: Estimate, colour: str) -> None:
    """A point with its interval, or an arrow over all that a limit allows."""
    if np.isfinite(estimate.low + estimate.high):
        axis.vlines(x, estimate.low, estimate.high, color=colour, linewidth=1)
        axis.plot(x, estimate.value, "o", ms=5, color=colour)
        return
    axis.plot(x, estimate.value, "_", ms=8, color=colour)
    arrow = {"arrowstyle": "->", "color": colour, "linestyle": ":", "shrinkA": 0}
    edge = (x, 0.98 if np.isnan(estimate.high) else 0.02)
    axis.annotate("", edge, (x, estimate.value), ("data", "axes fraction"), "data", arrow)


def against_deposit(points: Sequence[WorkingPoint], models: Sequence[str]) -> Any:
    figure, axes = panels(2, len(EFFICIENCIES_PCT), height=3.0, sharex=True, sharey="row")
    colours, (upper, lower) = _colours(models), axes.reshape(2, -1)
    for point in points:
        (low, high), column = point.deposit_gev, EFFICIENCIES_PCT.index(point.target_pct)
        place = 0.25 + 0.5 * (models.index(point.model) + 0.5) / len(models)  # side by side
        x = low * (high / low) ** place
        _mark(upper[column], x, point.rejection, colours[point.model])
        _mark(lower[column], x, point.contamination_pct, colours[point.model])
    for axis in axes:
        axis.set(xscale="log", yscale="log", ymargin=0.1)
        for edge in sorted({edge for point in points for edge in point.deposit_gev}):
            axis.axvline(edge, color="#dddddd", linewidth=0.8, zorder=0)
    for top, bottom, percent in zip(upper, lower, EFFICIENCIES_PCT, strict=True):
        top.set_title(f"cut for {percent}% electron efficiency")
        bottom.set_xlabel("deposited energy (GeV)")
    upper[0].set_ylabel("proton rejection")
    lower[0].set_ylabel("protons among those kept (%)")
    _legend(figure, colours)
    return figure
