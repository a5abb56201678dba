"""Each kind of target's objective."""

from calolab.targets.classes.objective import ClassObjective
from calolab.targets.directions.objective import DirectionObjective
from calolab.targets.numbers.objective import NumberObjective
from calolab.targets.objective import Objective
from calolab.targets.settings import Classes, Number, Target


def objective_of(target: Target) -> Objective:
    if isinstance(target, Classes):
        return ClassObjective(target)
    return NumberObjective(target) if isinstance(target, Number) else DirectionObjective(target)
