"""The study's samples, which are its bands, and its proton rejection."""

from functools import cached_property, partial

import numpy as np

from calolab.arrays import Array
from calolab.measures.intervals import Estimate
from calolab.studies.herd.evaluation.rejection import (
    EFFICIENCIES_PCT,
    cut_for,
    rejection,
    surviving_share,
)
from calolab.studies.herd.evaluation.scores_by_band import Scored, read_scores
from calolab.targets.evaluation import Evaluation, measures_of
from calolab.targets.measure import Measure, share
from calolab.targets.objective import Rows


def passing(model: str, percent: int, sample: Scored, validation: Scored) -> Array | None:
    """Which events pass the cut that keeps this share of their band's validation electrons."""
    cuts = np.empty(len(sample))
    for band, values in validation.by_band[model].items():
        electrons = values[validation.electron & (validation.band == band)]
        cuts[sample.band == band] = cut_for(percent / 100, electrons)
    return sample.scores(model) >= cuts if np.isfinite(cuts).all() else None


def _rejection(passed: Array) -> Estimate:
    return rejection(surviving_share(passed, np.ones(len(passed))))


def _passed(cut: str, electron: int, rows: Rows) -> Array:
    return rows[cut][rows["electron"] == electron]


def cut_measures() -> dict[str, Measure]:
    found = {}
    for percent in EFFICIENCIES_PCT:
        cut, title = f"passed_{percent}", f"{percent}% cut"
        protons, electrons = partial(_passed, cut, 0), partial(_passed, cut, 1)
        found[f"rejection_{percent}"] = Measure(
            f"rejection, {title}", cut, protons, _rejection, False
        )
        found[f"efficiency_{percent}_pct"] = share(
            f"efficiency (%), {title}", cut, electrons, False
        )
    return found


class HerdEvaluation(Evaluation):
    @cached_property
    def scores(self) -> tuple[Scored, dict[str, Scored]]:
        return read_scores(self.predictions)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return measures_of(*self.targets) | cut_measures()

    @cached_property
    def samples(self) -> dict[str, dict[str, Rows]]:
        held_out, samples = self.scores
        validation = held_out.split("validation")

        def rows_of(model: str, covered: Scored) -> Rows:
            cuts = {f"passed_{p}": passing(model, p, covered, validation) for p in EFFICIENCIES_PCT}
            known = {name: passed for name, passed in cuts.items() if passed is not None}
            return covered.columns | known | {"score": covered.scores(model)}

        return {
            name: {model: rows_of(model, covered) for model, covered in sample.models()}
            for name, sample in samples.items()
        }
