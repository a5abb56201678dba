"""XGBoost on the paper's 18 features (its Section 3.2), and the jobs that train and apply it.

Trees see only the order of a feature's values, so the paper's scaling to [0, 1] is left out.
"""

import ctypes
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xgboost as xgb
from scipy.special import expit

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import EventTable
from calolab.herd.features import NAMES
from calolab.herd.settings import Features, Xgboost
from calolab.herd.tabular import labelled, write_scores
from calolab.progress import Progress
from calolab.seeds import derive
from calolab.settings import Device
from calolab.training.model_card import FORMAT_KEY, FORMAT_VERSION
from calolab.training.search import ShouldPrune, best_settings, run_trial
from calolab.training.settings import Strategy

ROUNDS_BETWEEN_REPORTS = 20
PASSED_ON = {"max_depth", "min_child_weight", "subsample", "colsample_bytree", "reg_lambda"}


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


def _scores(losses: list[float]) -> list[float]:
    """The best validation loss in each run of rounds."""
    starts = range(0, len(losses), ROUNDS_BETWEEN_REPORTS)
    return [min(losses[start : start + ROUNDS_BETWEEN_REPORTS]) for start in starts]


class _Watch(xgb.callback.TrainingCallback):
    def __init__(self, rounds: int, should_prune: ShouldPrune) -> None:
        self.progress, self.should_prune = Progress(rounds, "rounds"), should_prune

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self.progress.update(epoch + 1)
        due = (epoch + 1) % ROUNDS_BETWEEN_REPORTS == 0
        return due and self.should_prune(_scores(evals_log["validation"]["logloss"]))


def fit(
    settings: Xgboost,
    table: EventTable,
    seed: int,
    device: Device,
    should_prune: ShouldPrune = lambda _: False,
) -> tuple[xgb.Booster, dict[str, Any]]:
    """The trees up to the lowest validation loss, and the losses of every round."""
    training = xgb.QuantileDMatrix(*labelled(table, "train"), feature_names=NAMES)
    held_out = xgb.QuantileDMatrix(
        *labelled(table, "validation"), feature_names=NAMES, ref=training
    )
    parameters = settings.model_dump(include=PASSED_ON) | {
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


def score(booster: xgb.Booster, features: Array) -> Array:
    # In double precision, or the surest electrons would all tie at 1.
    return expit(booster.inplace_predict(features, predict_type="margin").astype(np.float64))


def trial(
    output: Path,
    settings: dict[str, Any],
    features: Features,
    tables: list[Path],
    seed: int,
    device: Device,
    journal: Path | None,
    strategy: Strategy,
    number: int,
) -> None:
    def objective(tried: dict[str, Any], should_prune: ShouldPrune) -> list[float]:
        _, losses = fit(Xgboost(**tried), EventTable(tables), seed, device, should_prune)
        return _scores(losses["validation"])

    run_trial(output, objective, settings, strategy, journal, number, seed)


def train(
    output: Path,
    settings: dict[str, Any],
    features: Features,
    tables: list[Path],
    seed: int,
    device: Device,
    journal: Path | None,
) -> None:
    """Writes the trees into the same kind of model file as a network's."""
    best = Xgboost(**best_settings(settings, journal))
    booster, losses = fit(best, EventTable(tables), seed, device)
    booster.set_param({"device": "cpu"})  # so that the file loads anywhere
    gain = booster.get_score(importance_type="total_gain")
    card = {
        "version": FORMAT_VERSION,
        "study": "herd",
        "settings": best.model_dump(mode="json"),
        "features": features.model_dump(mode="json"),
        "parameters": sum(tree.count("\n") for tree in booster.get_dump()),  # nodes
        "trees": booster.num_boosted_rounds(),
        "gain": {name: gain.get(name, 0.0) for name in NAMES},
        "history": [
            {"step": step + 1} | {f"{split}_loss": losses[split][step] for split in losses}
            for step in range(len(losses["train"]))
        ],
    }
    trees = {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8)}
    output.write_bytes(safetensors.numpy.save(trees, {FORMAT_KEY: json.dumps(card)}))


def load(path: Path) -> xgb.Booster:
    return xgb.Booster(model_file=bytearray(safetensors.numpy.load_file(path)["booster"]))


def predict(output: Path, model: Path, tables: list[Path], splits: list[str | None]) -> None:
    booster = load(model)
    write_scores(output, tables, splits, lambda features: score(booster, features))
