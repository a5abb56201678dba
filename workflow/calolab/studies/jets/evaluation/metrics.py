"""The metrics of the autoencoders and generators, beside the taggers' AUC."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.measures.classification import auc, proportion_pct
from calolab.measures.differences import PerEvent
from calolab.measures.intervals import Estimate, bootstrap
from calolab.measures.metrics_file import Metric
from calolab.studies.jets.evaluation import distances
from calolab.studies.jets.evaluation.observables import LABELS
from calolab.studies.jets.settings import FLOOR
from calolab.targets.evaluation import Evaluation
from calolab.targets.objective import Rows

Measured = Iterator[tuple[str, Estimate]]
RESAMPLES = 200
ERRORS = {"recon_loss": "reconstruction loss", "centroid_error_px": "centroid error (pixels)"}
GENERATOR_TITLES = {
    "classifier_auc": "AUC of XGBoost on the observables",
    "hit_classifier_auc": "AUC of a network on the hits",
    "class_auc": "quark/gluon AUC on these jets, by trees that learnt from test jets",
    "frechet": "Fréchet distance",
    "w1_median": "median W1",
    **{f"w1_{name}": f"W1 of {label}" for name, label in LABELS.items()},
    "copied_pct": "copies of training jets (%)",
    "nearest_train_distance": "median distance to the nearest training jet",
    "nearest_own_distance": "median distance to the nearest jet of the same sample",
}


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
    for name in ERRORS:
        for metric in (name, f"mean_image_{name}"):
            yield Metric("jets", sample, model, metric, bootstrap(rows[metric].astype(float)), n)
    with np.load(folder / "draws.npz") as draws:
        for name, values in draws.items():
            owner = floor_of(model) if name.endswith("_floor") else model
            yield Metric("jets", sample, owner, name.removesuffix("_floor"), bootstrap(values), n)


class JetsEvaluation(Evaluation):
    def titles(self) -> dict[str, str]:
        return super().titles() | ERRORS | GENERATOR_TITLES

    def metrics(self) -> Iterator[Metric]:
        yield from super().metrics()
        for sample, model, folder, _ in self.others["reconstructions"]:
            yield from autoencoder_metrics(sample or "test", model, folder)
        for _, model, path, _ in self.others["judged"]:
            rows = read_predictions(path)
            for pair in generator_measures(rows, is_floor=model == FLOOR):
                yield Metric("jets", "test", model, *pair, int(rows["generated"].sum()))

    def per_event(self, sample: str, model: str, metric: str) -> PerEvent | None:
        """A generator's jets are not the test jets, so nothing of theirs is paired."""
        for each in self.others["reconstructions"]:
            if each[:2] == (sample, model):
                return read_predictions(each.path / "predictions.parquet").get(metric)
        return super().per_event(sample, model, metric)
