"""Reading feature tables, for the models that learn from them."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.herd.features import NAMES

EVENTS_AT_ONCE = 100_000


def matrix(events: Events) -> Array:
    """(events, 18)"""
    return np.stack([events.columns[name] for name in NAMES], axis=1)


def labelled(table: EventTable, split: str) -> tuple[Array, Array]:
    """The features of one split, and 1 for each electron."""
    events = table.take(rows_of(table, split))
    return matrix(events), events.columns["electron"]


def write_scores(
    output: Path, tables: list[Path], splits: Sequence[str | None], score: Callable[[Array], Array]
) -> None:
    def scored(events: Events) -> tuple[Events, dict[str, Array]]:
        columns = {name: values for name, values in events.columns.items() if name not in NAMES}
        return Events(events.offsets, {}, columns), {"score": score(matrix(events))}

    table = EventTable(tables)
    rows = np.concatenate([rows_of(table, split) for split in splits])
    write_predictions(output, map(scored, table.batches(rows, EVENTS_AT_ONCE)))
