"""What the report reads of a run's models."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.measures.intervals import Estimate
from calolab.report.sections.section import Cell
from calolab.studies.jets.evaluation.metrics import floor_of
from calolab.training.model_file import Card

Rows = list[dict[str, Cell]]
Estimates = dict[tuple[str, str, str], Estimate]
"""By sample, model and metric."""


def training_summary(card: Card) -> str:
    settings = card["settings"]
    limit = settings["train_events"]
    share = f"at most {limit:,} of the" if limit else "all"
    return (
        f"{card['parameters']:,} parameters, trained for {card['history'][-1]['step']:,} steps of "
        f"{settings['batch_size']} on {share} training images"
    )


@dataclass
class AutoencoderOutcome:
    sample: str
    name: str
    folder: Path
    estimates: Estimates
    card: Card
    generator_card: Card | None = None

    @property
    def label(self) -> str:
        return f"mnist_{self.name}" if self.sample == "mnist" else self.name

    @cached_property
    def errors(self) -> dict[str, Array]:
        return read_predictions(self.folder / "predictions.parquet")

    def arrays(self, name: str) -> dict[str, Array]:
        with np.load(self.folder / f"{name}.npz") as file:
            return dict(file)

    def estimate(self, metric: str) -> Estimate:
        return self.estimates[self.sample, self.name, metric]

    def floor(self, metric: str) -> Estimate:
        return self.estimates[self.sample, floor_of(self.name), metric]
