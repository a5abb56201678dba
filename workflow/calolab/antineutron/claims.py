"""Each event's share in the metrics that the claims compare."""

from pathlib import Path

import numpy as np

from calolab.antineutron import measures
from calolab.antineutron.measures import Predictions
from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.report.claims import Term, write_verdicts
from calolab.report.settings import StudyClaims


def confident_bias_deg(rows: Predictions) -> Array:
    """Its mean is the mAB of the more confident half of the events."""
    bias = measures.angular_bias_deg(rows)
    kept = measures.most_confident_first(rows)[: (len(bias) + 1) // 2]
    shares = np.zeros(len(bias))
    shares[kept] = bias[kept] * len(bias) / len(kept)
    return shares


def momentum_slope(rows: Predictions) -> Array:
    """Its mean is the least-squares slope of predicted against true momentum."""
    true, found = (rows[name] - rows[name].mean() for name in ("true_momentum", "momentum"))
    return true * found / true.var()


PER_EVENT = {
    "mab_deg": measures.angular_bias_deg,
    "mre_pct": measures.relative_error_pct,
    "confident_mab_deg": confident_bias_deg,
    "momentum_slope": momentum_slope,
}


def judge(
    output: Path, claims: StudyClaims, metrics: list[Path], predictions: list[tuple[str, str, Path]]
) -> None:
    files = {(sample, model): path for sample, model, path in predictions}

    def per_event(term: Term) -> Array | None:
        if term[:2] not in files or term.metric not in PER_EVENT:
            return None
        try:
            return PER_EVENT[term.metric](read_predictions(files[term[:2]]))
        except KeyError:  # not every model gives a momentum and a confidence
            return None

    write_verdicts(output, claims, metrics, per_event)
