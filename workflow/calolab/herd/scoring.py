"""Scores from any HERD model file, for `calolab predict` and for the pipeline alike.

Each kind of model is imported by name, so that trees alone need no torch.
"""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.herd.modules import scoring_module
from calolab.progress import Progress
from calolab.settings import Device
from calolab.training.model_card import read_card

if TYPE_CHECKING:
    from calolab.training.network import Network

Scorer = Callable[[Events], dict[str, Array]]
EVENTS_AT_ONCE = 5000


def _architecture(path: Path) -> str:
    card = read_card(path)
    if card["study"] != "herd":
        raise CalolabError(f"{path} is a model of {card['study']}, not of herd")
    return card["settings"]["architecture"]


def load_scorer(path: Path, device: Device = "cpu") -> Scorer:
    """Gives `score`, the electron probability, for any number of events. It reads no label."""
    score = import_module(scoring_module(_architecture(path))).load_score(path, device)
    return lambda events: {"score": score(events) if len(events) else np.zeros(0)}


def hit_network(path: Path) -> Network:
    """The network of a `hitnet` file, or the one inside a `combined` file."""
    if (architecture := _architecture(path)) not in ("hitnet", "combined"):
        raise CalolabError(f"{path} holds no hit network: its architecture is {architecture}")
    return import_module(scoring_module(architecture)).load_network(path)


def predict(
    output: Path, model: Path, tables: list[Path], splits: Sequence[str | None], device: Device
) -> None:
    scorer, table = load_scorer(model, device), EventTable(tables)
    rows = np.concatenate([rows_of(table, split) for split in splits])
    progress = Progress(len(rows), "events")

    def scored(done: int, events: Events) -> tuple[Events, dict[str, Array]]:
        progress.update(done * EVENTS_AT_ONCE)
        return events, scorer(events)

    batches = enumerate(table.batches(rows, EVENTS_AT_ONCE))
    write_predictions(output, (scored(*pair) for pair in batches))
