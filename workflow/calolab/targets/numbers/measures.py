"""The metrics of a number."""

import numpy as np

from calolab.arrays import Array
from calolab.targets.measure import Measure, share
from calolab.targets.objective import Rows
from calolab.targets.settings import Number


def number_measures(target: Number) -> dict[str, Measure]:
    name, label = target.name, target.label

    def error(rows: Rows) -> Array:
        return np.abs(rows[name] - rows[label])

    def is_covered(rows: Rows) -> Array:
        return (rows[f"{name}_low"] <= rows[label]) & (rows[label] <= rows[f"{name}_high"])

    found = {"mae": Measure("mean absolute error", name, error)}
    if target.positive:
        found["mre_pct"] = Measure("mRE (%)", name, lambda rows: 100 * error(rows) / rows[label])
    covered = share(f"{name} covered (%)", f"{name}_low", is_covered, False)
    return found | {f"{name}_coverage_pct": covered}
