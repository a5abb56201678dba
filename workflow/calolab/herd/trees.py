"""Boosted trees on any features, and their part of a model file."""

import ctypes
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
import xgboost as xgb

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.herd.settings import Features, Trees
from calolab.progress import Progress
from calolab.seeds import derive
from calolab.settings import Device
from calolab.training.model_card import FORMAT_KEY, FORMAT_VERSION
from calolab.training.search import ShouldPrune

ROUNDS_BETWEEN_REPORTS = 20
OUR_KEYS = {"lr", "rounds", "patience", "threads"}
Labelled = tuple[Array, Array]
"""Features, and 1 for each electron."""
Losses = dict[str, list[float]]
"""Of `train` and `validation`, after each round."""


class Sample(NamedTuple):
    names: Sequence[str]
    train: Labelled
    validation: Labelled


def has_gpu() -> bool:
    """Asks the driver: importing torch to find out would take longer than the training."""
    try:
        driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    except OSError:
        return False
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0 and xgb.build_info()["USE_CUDA"]


def choose_device(wanted: Device) -> str:
    if wanted == "cuda" and not has_gpu():
        raise CalolabError("the config says `device: cuda`, but XGBoost sees no GPU")
    return "cuda" if wanted != "cpu" and has_gpu() else "cpu"


def best_losses(losses: list[float]) -> list[float]:
    """The best validation loss in each run of rounds."""
    starts = range(0, len(losses), ROUNDS_BETWEEN_REPORTS)
    return [min(losses[start : start + ROUNDS_BETWEEN_REPORTS]) for start in starts]


class _Watch(xgb.callback.TrainingCallback):
    def __init__(self, rounds: int, should_prune: ShouldPrune) -> None:
        self.progress, self.should_prune = Progress(rounds, "rounds"), should_prune

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self.progress.update(epoch + 1)
        due = (epoch + 1) % ROUNDS_BETWEEN_REPORTS == 0
        return due and self.should_prune(best_losses(evals_log["validation"]["logloss"]))


def fit(
    settings: Trees,
    sample: Sample,
    seed: int,
    device: Device,
    should_prune: ShouldPrune = lambda _: False,
) -> tuple[xgb.Booster, Losses]:
    """The trees up to the lowest validation loss, and the losses of every round."""
    shared: dict[str, Any] = {"feature_names": list(sample.names), "max_bin": settings.max_bin}
    training = xgb.QuantileDMatrix(*sample.train, **shared)
    held_out = xgb.QuantileDMatrix(*sample.validation, **shared, ref=training)
    parameters = settings.model_dump(include=Trees.model_fields.keys() - OUR_KEYS) | {
        "objective": "binary:logistic",
        "eta": settings.lr,
        "device": choose_device(device),
        "nthread": settings.threads,
        "seed": derive(seed, "trees") % 2**31,
    }
    log: dict[str, Any] = {}
    booster = xgb.train(
        parameters,
        training,
        settings.rounds,
        evals=[(training, "train"), (held_out, "validation")],
        evals_result=log,
        early_stopping_rounds=settings.patience,
        callbacks=[_Watch(settings.rounds, should_prune)],
        verbose_eval=False,
    )
    losses = {split: log[split]["logloss"] for split in log}
    return booster[: int(np.argmin(losses["validation"])) + 1], losses


def logits(booster: xgb.Booster, features: Array) -> Array:
    # In double precision, or the surest electrons' scores would all tie at 1.
    return booster.inplace_predict(features, predict_type="margin").astype(np.float64)


def card_of(
    booster: xgb.Booster, losses: Losses, settings: Trees, features: Features
) -> dict[str, Any]:
    gain = booster.get_score(importance_type="total_gain")
    return {
        "version": FORMAT_VERSION,
        "study": "herd",
        "settings": settings.model_dump(mode="json"),
        "features": features.model_dump(mode="json"),
        "parameters": sum(tree.count("\n") for tree in booster.get_dump()),  # nodes
        "trees": booster.num_boosted_rounds(),
        "gain": {name: gain.get(name, 0.0) for name in booster.feature_names or ()},
        "history": [
            {"step": step + 1} | {f"{split}_loss": losses[split][step] for split in losses}
            for step in range(len(losses["train"]))
        ],
    }


def save(
    path: Path, booster: xgb.Booster, card: dict[str, Any], beside: Mapping[str, Array]
) -> None:
    """The same kind of model file as a network's, with any other arrays `beside` the trees."""
    booster.set_param({"device": "cpu"})  # so that the file loads anywhere
    arrays = {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8), **beside}
    path.write_bytes(safetensors.numpy.save(arrays, {FORMAT_KEY: json.dumps(card)}))


def load(path: Path) -> xgb.Booster:
    return xgb.Booster(model_file=bytearray(safetensors.numpy.load_file(path)["booster"]))
