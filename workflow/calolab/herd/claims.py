"""Each event's share in the metrics that the claims compare."""

from pathlib import Path

from calolab.arrays import Array
from calolab.herd.scores import Predictions, read_scores
from calolab.report.claims import Term, write_verdicts
from calolab.report.settings import StudyClaims


def judge(output: Path, claims: StudyClaims, metrics: list[Path], predictions: Predictions) -> None:
    _, samples = read_scores(predictions)

    def per_event(term: Term) -> Array | None:
        sample = samples.get(term.sample)
        if sample is None or term.metric != "accuracy_pct":
            return None
        # A model that covers only some of an external sample's events cannot be paired.
        if term.model not in sample.by_band or len(sample.scored_by(term.model)) < len(sample):
            return None
        return 100.0 * ((sample.scores(term.model) > 0.5) == sample.electron)

    write_verdicts(output, claims, metrics, per_event)
