"""The sections of a study that has none of its own: its events, and its targets' results."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from pathlib import Path

from calolab.measures.differences import paired_difference
from calolab.measures.intervals import side_of_zero
from calolab.measures.metrics_file import Metric, read_metrics
from calolab.plotting.learning_curves import learning_curves
from calolab.report.sections.searches import trials_table
from calolab.report.sections.section import Row, Section, TrainedModel
from calolab.targets.classes import figures as classes
from calolab.targets.directions import figures as directions
from calolab.targets.evaluation import Evaluation
from calolab.targets.event_counts import event_counts
from calolab.targets.numbers import figures as numbers
from calolab.targets.settings import Target

FIGURES = {
    "classes": (classes.CAPTION, classes.roc_curves),
    "number": (numbers.CAPTION, numbers.response_and_resolution),
    "direction": (directions.CAPTION, directions.containment),
}


def metric_rows(metrics: Iterable[Metric], titles: Mapping[str, str]) -> list[Row]:
    """A row for each sample and model."""
    rows: dict[tuple[str, str], Row] = {}
    for m in (m for m in metrics if m.metric in titles):
        about: Row = {"sample": m.sample, "model": m.model, "events": m.n}
        rows.setdefault((m.sample, m.model), about)[titles[m.metric]] = m.estimate
    return list(rows.values())


def paired_rows(evaluation: Evaluation) -> list[Row]:
    rows: list[Row] = []
    for sample, models in evaluation.samples.items():
        for metric, measure in evaluation.measures.items():
            found = {model: evaluation.per_event(sample, model, metric) for model in models}
            values = {model: each for model, each in found.items() if each is not None}
            sides = ("worse", "better") if measure.higher_is_better else ("better", "worse")
            for other, model in combinations(values, 2):
                difference = paired_difference(values[model], values[other])
                row: Row = {"sample": sample, "metric": metric, "model": model, "against": other}
                finding = side_of_zero(difference, *sides)
                rows.append(row | {"difference": difference, "the model is": finding})
    return rows


def describe(
    output: Path, study: str, targets: list[Target], tables: list[tuple[str, list[Path]]]
) -> None:
    rows: list[Row] = [{"sample": name, **event_counts(paths, targets)} for name, paths in tables]
    with Section(output, study) as section:
        section.title(study)
        caption = "Events in each sample. An external one is evaluated whole, whatever its splits."
        section.table("samples", caption, rows)


def present(
    output: Path, evaluation: Evaluation, metrics: Path, trained: list[TrainedModel]
) -> None:
    with Section(output, evaluation.study) as section:
        section.heading("Results")
        rows = metric_rows(read_metrics(metrics), {name: name for name in evaluation.measures})
        section.table("metrics", "On events that no model has trained on.", rows)
        caption = "The difference between two models on the same events."
        section.table("paired", caption, paired_rows(evaluation))
        for target in evaluation.targets:
            caption, draw = FIGURES[target.kind]
            figure = draw(target, evaluation.samples["test"])  # type: ignore[operator]
            section.figure(target.name, f"{target.name}. {caption}", figure)
        for each in trained:
            curves = learning_curves(each.card["history"], {"loss": "loss"})
            section.figure(f"{each.label}_learning_curves", f"How {each.label} learnt.", curves)
            if each.journal:
                trials_table(section, each.label, each.journal)
