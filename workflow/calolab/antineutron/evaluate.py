"""The study's rows of metrics.csv."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calolab.antineutron.measures import COVERED, Predictions, angular_bias_deg, relative_error_pct
from calolab.events.predictions import read_predictions
from calolab.report.classification import proportion_pct
from calolab.report.intervals import Estimate, bootstrap
from calolab.report.metrics import Metric, write_metrics


def measure(rows: Predictions) -> Iterator[tuple[str, Estimate]]:
    bias = angular_bias_deg(rows)
    yield "mab_deg", bootstrap(bias)
    yield "median_ab_deg", bootstrap(bias, np.median)
    if "momentum" in rows:  # clustering and the centroid give none
        yield "mre_pct", bootstrap(relative_error_pct(rows))
    if "direction_radius" in rows:
        for what, is_covered in COVERED.items():
            yield f"{what}_coverage_pct", proportion_pct(is_covered(rows))


def evaluate(output: Path, predictions: list[tuple[str, str, Path]]) -> None:
    """`predictions` lists sample, model and file."""
    metrics = []
    for sample, model, path in predictions:
        rows = read_predictions(path)
        n = len(rows["event"])
        metrics += [Metric("antineutron", sample, model, *pair, n) for pair in measure(rows)]
    write_metrics(output, metrics)
