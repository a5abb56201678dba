"""The trivial answer: the same for every event."""

from collections.abc import Callable

import numpy as np

from calolab.arrays import Array
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.targets.objectives import objective_of
from calolab.targets.settings import Target


def fit(training: EventTable, targets: list[Target]) -> Callable[[Events], dict[str, Array]]:
    rows = rows_of(training, "train")
    labels = {name: training.column(name)[rows] for name in training.chunks[0].columns}
    answer: dict[str, Array] = {}
    for objective in map(objective_of, targets):
        answer |= objective.columns(objective.trivial(objective.truth(labels))[None])
    return lambda events: {name: np.repeat(value, len(events)) for name, value in answer.items()}
