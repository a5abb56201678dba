"""Each model's mistakes beside those of the paper's XGBoost, on the same events."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.measures.intervals import bootstrap
from calolab.report.sections.section import Cell, Section
from calolab.studies.herd.evaluation.metrics import passing
from calolab.studies.herd.evaluation.rejection import EFFICIENCIES_PCT
from calolab.studies.herd.evaluation.scores_by_band import Scored
from calolab.studies.herd.settings import BASELINE

REFERENCE = "xgboost"
FEWEST_FOR_A_RATIO = 10


def compared(ours: Array, theirs: Array) -> dict[str, Cell]:
    """Each marks one model's mistakes. The verdict is McNemar's exact test, at 5%."""
    only_ours, only_theirs = int(np.sum(ours & ~theirs)), int(np.sum(theirs & ~ours))
    differ = only_ours + only_theirs
    resolved = differ and stats.binomtest(only_ours, differ).pvalue < 0.05

    def ratio(marks: Array, axis: int) -> Array:
        counts = marks.sum(axis)
        return counts[0] / np.maximum(counts[1], 1)

    enough = theirs.sum() >= FEWEST_FOR_A_RATIO
    return {
        "among": len(ours),
        "the model's": int(ours.sum()),
        f"{REFERENCE}'s": int(theirs.sum()),
        "shared": int(np.sum(ours & theirs)),
        "ratio": bootstrap(np.stack([ours, theirs]), ratio) if enough else None,
        "the model is": ("better" if only_ours < only_theirs else "worse")
        if resolved
        else "not resolved",
    }


def _mistakes(model: str, sample: Scored, validation: Scored) -> Iterator[tuple[str, Array, Array]]:
    pair = (model, REFERENCE)
    ours, theirs = ((sample.scores(name) > 0.5) != sample.electron for name in pair)
    yield "errors", ours, theirs
    seen = sample.columns["deposit"] > 0
    yield "errors, events with hits", ours[seen], theirs[seen]
    for percent in EFFICIENCIES_PCT:
        first, second = (passing(name, percent, sample, validation) for name in pair)
        if first is not None and second is not None:
            yield (
                f"protons past the {percent}% cut",
                first[~sample.electron],
                second[~sample.electron],
            )


def present_mistakes(section: Section, samples: Mapping[str, Scored], validation: Scored) -> None:
    rows = [
        {"sample": name, "model": model, "counting": kind} | compared(ours, theirs)
        for name, sample in samples.items()
        if REFERENCE in sample.by_band
        for model in sample.by_band
        if model not in (BASELINE, REFERENCE)
        for kind, ours, theirs in _mistakes(model, sample.scored_by(model, REFERENCE), validation)
        if len(ours)
    ]
    if rows:
        section.table(
            "against_xgboost",
            "Mistakes beside those of the paper's XGBoost, on the same events. A particle that "
            "slips between the cubes leaves no hit, and no model can name it. A ratio needs "
            f"{FEWEST_FOR_A_RATIO} of XGBoost's mistakes, and has a paired bootstrap interval; "
            "the verdict is McNemar's exact test at 5%.",
            rows,
        )
