"""The stored predictions of every model for one sample, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.events.splits import SPLITS
from calolab.studies.herd.detector.bands import RANGE_GEV, band_of
from calolab.targets.evaluation import Stored


@dataclass(frozen=True)
class Scored:
    columns: dict[str, Array]
    by_band: dict[str, dict[str, Array]]
    """For each model, the scores from each band's copy of it."""

    def __len__(self) -> int:
        return len(self.electron)

    @property
    def electron(self) -> Array:
        return self.columns["electron"] == 1

    @property
    def band(self) -> Array:
        return band_of(self.columns["true_energy"])

    def where(self, chosen: Array) -> Self:
        return type(self)(
            {name: values[chosen] for name, values in self.columns.items()},
            {m: {b: s[chosen] for b, s in bands.items()} for m, bands in self.by_band.items()},
        )

    def split(self, name: str) -> Self:
        return self.where(self.columns["split"] == SPLITS.index(name))

    def scores(self, model: str) -> Array:
        """Each event by the model of its true band, as in the paper; NaN where there is none."""
        scores, band = np.full(len(self), np.nan), self.band
        for name, values in self.by_band[model].items():
            scores[band == name] = values[band == name]
        return scores

    def scored_by(self, *models: str) -> Self:
        return self.where(np.isfinite(sum(self.scores(model) for model in models)))

    def models(self) -> Iterator[tuple[str, Self]]:
        """Each model that applies to some of the events, with those events."""
        for model in self.by_band:
            if (covered := np.isfinite(self.scores(model))).any():
                yield model, self.where(covered)


def read_scores(predictions: list[Stored]) -> tuple[Scored, dict[str, Scored]]:
    """The validation and test events of all bands, and the samples to measure on."""
    found: dict[str | None, Scored] = {}
    for sample, model, path, trained_on in predictions:
        scores = (columns := read_predictions(path)).pop("score")
        by_band = found.setdefault(sample, Scored(columns, {})).by_band
        by_band.setdefault(model, {}).update(dict.fromkeys(trained_on, scores))
    held_out = found[None]
    test = held_out.split("test")
    bands = {band: test.where(test.band == band) for band in RANGE_GEV if band in test.band}
    return held_out, bands | {name: sample for name, sample in found.items() if name is not None}
