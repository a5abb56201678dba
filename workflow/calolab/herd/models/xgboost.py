"""XGBoost on the paper's 18 features (its Section 3.2), and the jobs that train it.

Trees see only the order of a feature's values, so the paper's scaling to [0, 1] is left out.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.herd import trees
from calolab.herd.features import NAMES, paper_features
from calolab.herd.settings import Features, Xgboost
from calolab.herd.tabular import labelled
from calolab.settings import Device
from calolab.training.model_card import read_card
from calolab.training.search import ShouldPrune, best_settings, run_trial
from calolab.training.settings import Strategy


def _sample(tables: list[Path]) -> trees.Sample:
    table = EventTable(tables)
    return trees.Sample(NAMES, labelled(table, "train"), labelled(table, "validation"))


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
        _, losses = trees.fit(Xgboost(**tried), _sample(tables), seed, device, should_prune)
        return trees.best_losses(losses["validation"])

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
    best = Xgboost(**best_settings(settings, journal))
    booster, losses = trees.fit(best, _sample(tables), seed, device)
    trees.save(output, booster, trees.card_of(booster, losses, best, features), {})


def load_score(path: Path, device: Device) -> Callable[[Events], Array]:
    """On the CPU whatever the device, since the features are computed there."""
    booster, radius_cm = trees.load(path), read_card(path)["features"]["profile_radius_cm"]
    return lambda events: expit(
        trees.logits(booster, paper_features(events, radius_cm).astype(np.float32))
    )
