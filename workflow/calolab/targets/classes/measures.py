"""The metrics of a class. Of two, the second is the positive one, and the cut is at 0.5."""

from dataclasses import astuple
from functools import partial

import numpy as np

from calolab.arrays import Array
from calolab.measures.classification import UNKNOWN, auc
from calolab.measures.intervals import Estimate, bootstrap
from calolab.measures.ranks import Ranking, placements
from calolab.targets.measure import Measure, share
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes


def likeliest(target: Classes, rows: Rows) -> Array:
    if target.score:
        return (rows[target.score] > 0.5).astype(int)
    return np.argmax([rows[target.column(index)] for index in range(len(target.names))], axis=0)


def ranking(target: Classes, index: int, rows: Rows) -> Ranking:
    """Of one class against the others."""
    return Ranking(rows[target.label] == index, rows[target.column(index)])


def mean_auc_shares(target: Classes, rows: Rows) -> Array:
    """A value for each event. Their mean is that of the classes' AUCs, with DeLong's variance."""
    shares = []
    for index in range(len(target.names)):
        members, scores = ranking(target, index, rows)
        if members.any() and not members.all():
            inside, outside = placements(members, scores)
            shares.append(own := np.full(len(members), inside.mean()))
            own[members] += (inside - inside.mean()) / members.mean()
            own[~members] += (outside - inside.mean()) / (~members).mean()
    return np.mean(shares, axis=0) if shares else np.empty(0)


def _mean_auc(shares: Array) -> Estimate:
    if not len(shares):
        return UNKNOWN
    return Estimate(*np.clip(astuple(bootstrap(shares)), 0, 1).tolist())


def class_measures(target: Classes) -> dict[str, Measure]:
    def is_right(rows: Rows) -> Array:
        return likeliest(target, rows) == rows[target.label]

    def area(title: str, index: int) -> Measure:
        per_event = partial(ranking, target, index)
        return Measure(title, needs, per_event, lambda pair: auc(*pair), higher_is_better=True)

    needs = target.column(1)
    found = {"accuracy_pct": share("accuracy (%)", needs, is_right, True)}
    if len(target.names) > 2:
        shares = partial(mean_auc_shares, target)
        found["auc"] = Measure("mean AUC", needs, shares, _mean_auc, False, True)
        return found | {f"{n}_auc": area(f"AUC of {n}", i) for i, n in enumerate(target.names)}
    return found | {
        "precision_pct": share(
            "precision (%)", needs, lambda r: is_right(r)[likeliest(target, r) == 1], False
        ),
        "recall_pct": share("recall (%)", needs, lambda r: is_right(r)[r[target.label] == 1], True),
        "auc": area("AUC", 1),
    }
