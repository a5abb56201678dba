"""The study's rows of metrics.csv."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.herd.rejection import EFFICIENCIES_PCT, cut_for, rejection, surviving_share
from calolab.herd.scores import Predictions, Scored, read_scores
from calolab.report import classification
from calolab.report.intervals import Estimate
from calolab.report.metrics import Metric, write_metrics


def passing(model: str, percent: int, sample: Scored, validation: Scored) -> Array | None:
    """Which events pass the cut that keeps this share of their band's validation electrons."""
    cuts = np.empty(len(sample))
    for band, values in validation.by_band[model].items():
        electrons = values[validation.electron & (validation.band == band)]
        cuts[sample.band == band] = cut_for(percent / 100, electrons)
    return sample.scores(model) >= cuts if np.isfinite(cuts).all() else None


def measure(model: str, sample: Scored, validation: Scored) -> Iterator[tuple[str, Estimate]]:
    electron, scores = sample.electron, sample.scores(model)
    yield "accuracy_pct", classification.accuracy_pct(electron, scores)
    yield "precision_pct", classification.precision_pct(electron, scores)
    yield "recall_pct", classification.recall_pct(electron, scores)
    yield "auc", classification.auc(electron, scores)
    for percent in EFFICIENCIES_PCT:
        if (passed := passing(model, percent, sample, validation)) is not None:
            survival = surviving_share(passed[~electron], np.ones(np.sum(~electron)))
            yield f"rejection_{percent}", rejection(survival)
            yield f"efficiency_{percent}_pct", classification.proportion_pct(passed[electron])


def evaluate(output: Path, predictions: Predictions) -> None:
    held_out, samples = read_scores(predictions)
    validation = held_out.split("validation")
    metrics = [
        Metric("herd", name, model, metric, estimate, len(covered))
        for name, sample in samples.items()
        for model, covered in sample.models()
        for metric, estimate in measure(model, covered, validation)
        if np.isfinite(estimate.value)  # a sample of one species has no AUC, for example
    ]
    write_metrics(output, metrics)
