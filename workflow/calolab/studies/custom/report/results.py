"""The answer in words, and the tables and figures behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr

from calolab.events.predictions import read_predictions
from calolab.measures.differences import paired_difference
from calolab.measures.intervals import Estimate
from calolab.measures.metrics_file import read_metrics
from calolab.plotting.learning_curves import learning_curves
from calolab.plotting.style import panel_grid, plain
from calolab.report.sections.searches import trials_table
from calolab.report.sections.section import Row, Section, TrainedModel
from calolab.report.sections.standard import metric_rows, paired_rows
from calolab.studies.custom.survey import Survey
from calolab.targets.classes import figures as classes
from calolab.targets.directions import figures as directions
from calolab.targets.evaluation import Evaluation, measures_of
from calolab.targets.numbers import figures as numbers
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes, Number, Target

IN_WORDS = {
    "accuracy_pct": ("accuracy", "%"),
    "auc": ("AUC", ""),
    "mre_pct": ("mean relative error", "%"),
    "mae": ("mean absolute error", ""),
    "mab_deg": ("mean angular error", "°"),
    "median_ab_deg": ("median angular error", "°"),
    "coverage_pct": ("within the 68% bounds", "%"),
}
PLAIN = {
    "accuracy_pct": "a linear discriminant on the shower's depth and width",
    "mre_pct": "the calibrated sum of the hits",
    "mae": "a linear fit to the hits' sum and centroid",
    "mab_deg": "the shower's principal axis",
}
FOLLOWS_DEPOSIT = 0.7  # the rank correlation above which a number is taken for an energy
Trend = dict[str, dict[int, Rows]]
"""Each model's test predictions, by its number of training events."""


def main_metric(target: Target) -> str:
    if isinstance(target, Number):
        return "mre_pct" if target.positive else "mae"
    return "accuracy_pct" if isinstance(target, Classes) else "mab_deg"


def _title(metric: str) -> str:
    words, unit = IN_WORDS[metric]
    return words + f" ({unit})" * bool(unit)


def _more_events(target: Target, trend: Trend) -> str:
    """By the network if there is one, as the trees gain less."""
    measure = measures_of(target)[target.metric(main_metric(target))]
    for model, sizes in [*trend.items()][-1:]:
        fewer, most = sorted(sizes)[-2:]
        change = paired_difference(*(measure.per_event(sizes[size]) for size in (most, fewer)))
        if change.low > 0 if measure.higher_is_better else change.high < 0:
            return f" More events would help: {model} still gains from {fewer:,} to {most:,}."
        return f" From {fewer:,} to {most:,} training events, {model} shows no clear gain."
    return ""


def answer(
    target: Target, best: str, found: Mapping[tuple[str, str], Estimate], trend: Trend
) -> str:
    words, unit = IN_WORDS[metric := main_metric(target)]

    def figure(model: str) -> str:
        return f"{found[model, target.metric(metric)].value:.4g}{unit}"

    value = found[best, target.metric(metric)]
    return (
        f"For {target.name}, the {words} of {best} is {figure(best)}, with a 95% interval from "
        f"{value.low:.4g} to {value.high:.4g}{unit}. That of {PLAIN[metric]} is {figure('plain')}, "
        f"and that of a constant answer {figure('constant')}.{_more_events(target, trend)}"
    )


def against_events(targets: list[Target], trend: Trend) -> tuple[list[Row], Any]:
    rows: dict[tuple[str, int], Row] = {}
    figure, axes = panel_grid(len(targets), height=3.0)
    for axis, target in zip(axes, targets, strict=True):
        measure = measures_of(target)[target.metric(metric := main_metric(target))]
        for model, sizes in trend.items():
            found = {size: measure.of(sizes[size]) for size in sorted(sizes)}
            for size, estimate in found.items():
                row = rows.setdefault((model, size), {"model": model, "training events": size})
                row[f"{target.name}: {_title(metric)}"] = estimate
            value, low, high = np.array([*map(astuple, found.values())]).T
            arms = np.nan_to_num([value - low, high - value]).clip(min=0)
            value, arms = (100 - value, arms[::-1]) if measure.higher_is_better else (value, arms)
            axis.errorbar([*found], value, arms, fmt="o-", ms=4, label=plain(model))
        label = "wrong answers (%)" if measure.higher_is_better else _title(metric)
        axis.set(xscale="log", xlabel="training events", ylabel=label, title=target.name)
        axis.set_xticks([*found], [f"{size:,}" for size in found])
        axis.set_xticks([], minor=True)
        axis.set(xmargin=0.1, ylim=(0, None))
    axes[0].legend()
    return list(rows.values()), figure


def _figures(
    target: Target, best: str, models: Mapping[str, Rows]
) -> Iterator[tuple[str, str, Any]]:
    if isinstance(target, Classes):
        yield (
            "confusion",
            f"{classes.CONFUSION} For {best}.",
            classes.confusion(target, models[best]),
        )
        yield "rejection", classes.REJECTION, classes.rejection(target, models)
    elif isinstance(target, Number):
        rows = models[best]
        follows = spearmanr(rows[target.label], rows["deposit"]).statistic > FOLLOWS_DEPOSIT
        is_energy = bool(target.positive and follows)
        caption = numbers.CAPTION + f" {numbers.FIT}" * is_energy
        yield "resolution", caption, numbers.response_and_resolution(target, models, is_energy)
    else:
        yield "error", directions.AGAINST_DEPOSIT, directions.against_deposit(target, models)


def present(
    output: Path,
    evaluation: Evaluation,
    metrics: Path,
    trained: list[TrainedModel],
    smaller: list[tuple[str, int, Path]],
    survey: Survey,
) -> None:
    measured, tested = read_metrics(metrics), evaluation.samples["test"]
    found = {(m.model, m.metric): m.estimate for m in measured if m.sample == "test"}
    best = [*tested][-1]  # by the order of the models, as no test event may choose it
    trend: Trend = {name: {} for name in tested if any(name == each[0] for each in smaller)}
    settings = {each.name: each.card["settings"] for each in trained}
    for name, size, path in smaller:
        most = settings[name].get("most_events", survey.training_events)
        trend[name] |= {
            size: read_predictions(path),
            min(most, survey.training_events): tested[name],
        }
    with Section(output, evaluation.study) as section:
        for target in evaluation.targets:
            section.answer(answer(target, best, found, trend))
            section.heading(target.name)
            titles = {target.metric(name): _title(name) for name in IN_WORDS}
            caption = f"{target.name}, on events that no model has trained on."
            section.table(f"{target.name}_metrics", caption, metric_rows(measured, titles))
            models = {name: rows for name, rows in tested.items() if name != "constant"}
            for name, caption, figure in _figures(target, best, models):
                section.figure(f"{target.name}_{name}", caption, figure)
        section.heading("Would more events help?")
        if trend:
            rows, figure = against_events(evaluation.targets, trend)
            caption = "Each model trained on a part of the events, and tested on the same ones."
            section.figure("against_events", f"{caption} A falling line says yes.", figure)
            section.table("against_events", caption, rows)
        else:
            section.paragraph("No model was trained on a part of the events.")
        section.heading("The models")
        main = {target.metric(main_metric(target)) for target in evaluation.targets}
        pairs = [r for r in paired_rows(evaluation) if r["metric"] in main and r["model"] == best]
        section.table(
            "paired", f"The difference of {best} from each other model, on the same events.", pairs
        )
        for each in trained:
            curves = learning_curves(each.card["history"], {"loss": "loss"})
            section.figure(f"{each.label}_learning_curves", f"How {each.label} learnt.", curves)
            if each.journal:
                trials_table(section, each.label, each.journal)
