"""Part of a sample, drawn at random: a user's file may be sorted by class."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.splits import identity_of, rows_of
from calolab.events.table import EventTable, write_events
from calolab.seeds import derive

EVENTS_AT_ONCE, AVERAGED_EVENTS = 4096, 2000


def spread_over(rows: Array, count: int = AVERAGED_EVENTS) -> Array:
    """Enough of the rows for an average, from all along them."""
    return rows[:: max(1, len(rows) // count)]


def drawn_rows(table: EventTable, split: str | None, count: int, seed: int) -> Array:
    """At most `count` rows of a split, in the table's order. A larger count only adds rows."""
    rows = rows_of(table, split)
    order = identity_of([np.array([derive(seed, "subset")]), rows]).argsort()
    return np.sort(rows[order[:count]])


def write_subset(
    output: Path, tables: list[Path], counts: list[tuple[str | None, int]], seed: int
) -> None:
    """So many events of each split, or of the whole sample. No event changes its split."""
    table = EventTable(tables)
    rows = np.concatenate([drawn_rows(table, split, count, seed) for split, count in counts])
    write_events(output, table.batches(rows, EVENTS_AT_ONCE))
