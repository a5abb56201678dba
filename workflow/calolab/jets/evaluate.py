"""The study's rows of metrics.csv, from stored predictions alone."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.jets import distances
from calolab.jets.grid import UNLABELLED
from calolab.jets.observables import LABELS
from calolab.jets.settings import FLOOR
from calolab.report.classification import auc, proportion_pct
from calolab.report.intervals import Estimate, bootstrap
from calolab.report.metrics import Metric, write_metrics

Rows = Mapping[str, Array]
Measured = Iterator[tuple[str, Estimate]]
RESAMPLES = 200


def labelled(rows: Rows) -> tuple[Array, Array]:
    """The labels and scores of the jets that have a label."""
    known = rows["y"] != UNLABELLED
    return rows["y"][known], rows["score"][known]


def floor_of(model: str) -> str:
    """An SWD's floor depends on the model's batch size and latent space."""
    return FLOOR if model == "swd" else f"{FLOOR}_{model}"


def sample_distances(sample: Array, reference: Array) -> Measured:
    """W1 and Fréchet, in the reference's standard deviations, with both samples resampled."""
    sample, reference = distances.standardised(sample, reference)

    def all_of(a: Array, b: Array) -> list[float]:
        w1 = distances.wasserstein_1(a, b)
        return [distances.frechet(a, b), np.median(w1), *w1]

    rng = np.random.default_rng(0)
    resampled = np.array(
        [all_of(*(rng.choice(x, len(x)) for x in (sample, reference))) for _ in range(RESAMPLES)]
    )
    # Resampling adds noise, which can only raise a distance: take the spread without that shift.
    value = np.array(all_of(sample, reference))
    spread = np.quantile(resampled, [0.025, 0.975], axis=0) - np.median(resampled, axis=0)
    names = ["frechet", "w1_median", *(f"w1_{name}" for name in LABELS)]
    for name, *numbers in zip(names, value, *(value + spread).clip(min=0), strict=True):
        yield name, Estimate(*map(float, numbers))


def generator_measures(rows: Rows, is_floor: bool = False) -> Measured:
    generated = rows["generated"] == 1
    for name in ("classifier", "hit_classifier"):
        yield f"{name}_auc", auc(rows["generated"], rows[name])
    if "y" in rows:
        yield "class_auc", auc(rows["y"][generated], rows["quark_score"][generated])
    # The floor's stand-ins are themselves training jets, so its test jets answer for copying.
    new = ~generated if is_floor else generated
    copied = rows["nearest_train"][new] <= distances.COPY_RATIO * rows["second_train"][new]
    yield "copied_pct", proportion_pct(copied)
    yield "nearest_train_distance", bootstrap(rows["nearest_train"][new], np.median)
    yield "nearest_own_distance", bootstrap(rows["nearest_own"][generated], np.median)
    observables = np.stack([rows[name] for name in LABELS], axis=1)
    yield from sample_distances(observables[generated], observables[~generated])


def autoencoder_metrics(sample: str, model: str, folder: Path) -> Iterator[Metric]:
    rows = read_predictions(folder / "predictions.parquet")
    n = len(rows["event"])
    for name in ("recon_loss", "centroid_error_px"):
        for metric in (name, f"mean_image_{name}"):
            yield Metric("jets", sample, model, metric, bootstrap(rows[metric].astype(float)), n)
    with np.load(folder / "draws.npz") as draws:
        for name, values in draws.items():
            owner = floor_of(model) if name.endswith("_floor") else model
            yield Metric("jets", sample, owner, name.removesuffix("_floor"), bootstrap(values), n)


def evaluate(
    output: Path,
    predictions: list[tuple[str, str, Path]],
    reconstructions: list[tuple[str, str, Path]],
    judged: list[tuple[str, Path]],
) -> None:
    """The first two list sample, model and output; `judged` lists model and output."""
    metrics = []
    for sample, model, path in predictions:
        y, score = labelled(read_predictions(path))
        if len(y):
            metrics.append(Metric("jets", sample, model, "auc", auc(y, score), len(y)))
    for sample, model, path in reconstructions:
        metrics += autoencoder_metrics(sample, model, path)
    for model, path in judged:
        rows = read_predictions(path)
        n = int(rows["generated"].sum())
        measured = generator_measures(rows, is_floor=model == FLOOR)
        metrics += [Metric("jets", "test", model, *pair, n) for pair in measured]
    write_metrics(output, metrics)
