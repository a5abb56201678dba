"""A verdict on each claim, by the rule that docs/results.md states."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from calolab.arrays import Array
from calolab.files import write_json
from calolab.report.accuracies import accuracy_difference
from calolab.report.classification import auc_difference
from calolab.report.intervals import Estimate, bootstrap, verdict
from calolab.report.metrics import Metric, read_metrics
from calolab.report.settings import Claim, StudyClaims
from calolab.report.verdicts import FAILS, HOLDS, NOT_RUN, overall


class Term(NamedTuple):
    sample: str
    model: str
    metric: str


class Ranking(NamedTuple):
    """What an AUC is made of."""

    labels: Array
    scores: Array


PerEvent = Callable[[Term], Array | Ranking | None]
"""A study's values whose mean is the metric, in the sample's order; None where it has none."""


@dataclass(frozen=True)
class Comparison:
    against: str | None
    verdict: str = NOT_RUN
    own: float | None = None
    rival: float | None = None
    estimate: Estimate | None = None
    method: str | None = None
    events: int | None = None


def _ratio_of_means(values: Array, axis: int) -> Array:
    return values[0].mean(axis=axis) / values[1].mean(axis=axis)


def paired(own: Array | Ranking, rival: Array | Ranking, ratio: bool) -> Estimate | None:
    if isinstance(own, Ranking) and isinstance(rival, Ranking):
        return None if ratio else auc_difference(own.labels, own.scores, rival.scores)
    both = np.array([own, rival], float)
    if not ratio and np.isin(both, (0, 100)).all():
        return accuracy_difference(both[0] - both[1])
    return bootstrap(both, _ratio_of_means) if ratio else bootstrap(both[0] - both[1])


def unpaired(own: Estimate, rival: Estimate, ratio: bool) -> Estimate:
    """From the worst ends of two 95% intervals, which is wider than a 95% interval."""
    combine = np.divide if ratio else np.subtract
    ends = combine([own.value, own.low, own.high], [rival.value, rival.high, rival.low])
    return Estimate(*ends.tolist())


def verdict_on(claim: Claim, estimate: Estimate) -> str:
    bound = (claim.below if claim.above is None else claim.above) or 0.0
    beyond = Estimate(estimate.value - bound, estimate.low - bound, estimate.high - bound)
    return verdict(beyond, HOLDS, FAILS) if claim.above is None else verdict(beyond, FAILS, HOLDS)


class Judge:
    def __init__(self, metrics: Iterable[Metric], per_event: PerEvent) -> None:
        self.rows = {Term(*m[1:4]): (m.estimate, m.n) for m in metrics}
        self.per_event = cache(per_event)

    def measured(self, term: Term) -> tuple[Estimate, int] | None:
        """A row of metrics.csv, or a mean that only the claims need."""
        if term not in self.rows and isinstance(values := self.per_event(term), np.ndarray):
            self.rows[term] = bootstrap(values), len(values)
        return self.rows.get(term)

    def lacking(self, terms: list[Term]) -> list[str]:
        samples = {term.sample for term in self.rows}
        absent = (term for term in terms if not self.measured(term))
        names = (t.model if t.sample in samples else f"the sample {t.sample}" for t in absent)
        return list(dict.fromkeys(names))

    def seed_range(self, claim: Claim) -> float | None:
        rows = [self.measured(Term(claim.sample, model, claim.metric)) for model in claim.seeds]
        values = [row[0].value for row in rows if row]
        return max(values) - min(values) if len(values) > 1 else None

    def alone(self, claim: Claim, term: Term) -> Comparison:
        if not (own := self.measured(term)):
            return Comparison(None)
        estimate, events = own
        return Comparison(None, verdict_on(claim, estimate), estimate=estimate, events=events)

    def against(self, claim: Claim, term: Term, other: Term, name: str) -> Comparison:
        if not ((own := self.measured(term)) and (rival := self.measured(other))):
            return Comparison(name)
        estimate, method = None, "paired"
        ours, theirs = self.per_event(term), self.per_event(other)
        if term.sample == other.sample and ours is not None and theirs is not None:
            estimate = paired(ours, theirs, claim.ratio)
        if estimate is None:
            estimate, method = unpaired(own[0], rival[0], claim.ratio), "unpaired"
        if (spread := self.seed_range(claim)) is not None:
            estimate = Estimate(estimate.value, estimate.low - spread, estimate.high + spread)
            method += ", widened by the seeds' range"
        values = own[0].value, rival[0].value
        events = min(own[1], rival[1])
        return Comparison(name, verdict_on(claim, estimate), *values, estimate, method, events)

    def judge(self, claim: Claim, labels: Mapping[str, str]) -> dict[str, Any]:
        term, others = Term(claim.sample, claim.model, claim.metric), {}
        for rival in claim.against:
            changes = rival.model_dump(exclude_none=True, exclude={"name"})
            others[rival.name or " ".join(changes.values())] = term._replace(**changes)
        comparisons = [self.against(claim, term, other, name) for name, other in others.items()]
        comparisons = comparisons or [self.alone(claim, term)]
        quantity = "ratio" if claim.ratio else "difference" if claim.against else "value"
        bound = f"below {claim.below:g}" if claim.above is None else f"above {claim.above:g}"
        return claim.model_dump(include={"claim", "where", "published", "note"}) | {
            "measure": f"{claim.model} on {claim.sample}, {labels.get(term.metric, term.metric)}",
            "lacks": self.lacking([term, *others.values()]),
            "needs": f"{quantity} {bound}",
            "comparisons": [asdict(comparison) for comparison in comparisons],
            "verdict": overall([comparison.verdict for comparison in comparisons]),
        }


def write_verdicts(
    output: Path, claims: StudyClaims, metrics: list[Path], per_event: PerEvent
) -> None:
    judge = Judge((row for path in metrics for row in read_metrics(path)), per_event)
    with np.errstate(divide="ignore", invalid="ignore"):  # such a ratio resolves nothing
        verdicts = {
            whose: [judge.judge(claim, claims.labels) for claim in listed]
            for whose, listed in (("theirs", claims.theirs), ("ours", claims.ours))
        }
    write_json(output, claims.model_dump(exclude={"labels"}) | verdicts)
