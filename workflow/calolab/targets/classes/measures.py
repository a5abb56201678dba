"""The metrics of a class. Of two, the second is the positive one, and the cut is at 0.5."""

from functools import partial

from calolab.arrays import Array
from calolab.measures.classification import auc
from calolab.measures.ranks import Ranking
from calolab.targets.measure import Measure, share
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes


def likeliest(target: Classes, rows: Rows) -> Array:
    return (rows[target.score] > 0.5 if target.score else rows[target.name]).astype(int)


def ranking(target: Classes, index: int, rows: Rows) -> Ranking:
    """Of one class against the others."""
    return Ranking(rows[target.label] == index, rows[target.column(index)])


def class_measures(target: Classes) -> dict[str, Measure]:
    def is_right(rows: Rows) -> Array:
        return likeliest(target, rows) == rows[target.label]

    def area(title: str, index: int) -> Measure:
        per_event = partial(ranking, target, index)
        return Measure(title, needs, per_event, lambda pair: auc(*pair), higher_is_better=True)

    needs = target.column(1)
    found = {"accuracy_pct": share("accuracy (%)", needs, is_right, True)}
    if len(target.names) > 2:
        return found | {f"{n}_auc": area(f"AUC of {n}", i) for i, n in enumerate(target.names)}
    return found | {
        "precision_pct": share(
            "precision (%)", needs, lambda r: is_right(r)[likeliest(target, r) == 1], False
        ),
        "recall_pct": share("recall (%)", needs, lambda r: is_right(r)[r[target.label] == 1], True),
        "auc": area("AUC", 1),
    }
