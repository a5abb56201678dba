"""The metrics of a direction. The angular error is also called the angular bias, AB."""

from functools import partial

import numpy as np

from calolab.arrays import Array
from calolab.measures.intervals import bootstrap
from calolab.targets.directions.objective import directions_in
from calolab.targets.directions.sphere import degrees_between
from calolab.targets.measure import Measure, share
from calolab.targets.objective import Rows
from calolab.targets.settings import Direction


def angular_error_deg(target: Direction, rows: Rows) -> Array:
    return degrees_between(*(directions_in(rows, n) for n in (target.predicted, target.labels)))


def direction_measures(target: Direction) -> dict[str, Measure]:
    error, needs = partial(angular_error_deg, target), target.predicted[0]
    median, radius = partial(bootstrap, statistic=np.median), f"{target.name}_radius"
    return {
        "mab_deg": Measure("mAB (°)", needs, error),
        "median_ab_deg": Measure("median AB (°)", needs, error, median, can_pair=False),
        f"{target.name}_coverage_pct": share(
            f"{target.name} covered (%)", radius, lambda r: error(r) <= np.degrees(r[radius]), False
        ),
    }
