"""Each jet's share in the metrics that the claims compare."""

from pathlib import Path

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.jets.evaluate import labelled
from calolab.report.claims import Ranking, Term, write_verdicts
from calolab.report.settings import StudyClaims

Outputs = list[tuple[str, str, Path]]


def judge(
    output: Path,
    claims: StudyClaims,
    metrics: list[Path],
    predictions: Outputs,
    reconstructions: Outputs,
) -> None:
    """A generator's jets are not the test jets, so nothing of theirs is paired."""
    scores = {(sample, model): path for sample, model, path in predictions}
    errors = {(sample, model): folder for sample, model, folder in reconstructions}

    def per_event(term: Term) -> Array | Ranking | None:
        if term.metric == "auc" and term[:2] in scores:
            return Ranking(*labelled(read_predictions(scores[term[:2]])))
        if term[:2] in errors:
            return read_predictions(errors[term[:2]] / "predictions.parquet").get(term.metric)
        return None

    write_verdicts(output, claims, metrics, per_event)
