"""Part of a sample, drawn at random: a user's file may be sorted by class."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.splits import identity_of, rows_of
from calolab.events.table import EventTable, write_events
from calolab.seeds import derive

JETS_AT_ONCE, AVERAGED_JETS = 256, 2000


def spread_over(rows: Array, count: int = AVERAGED_JETS) -> Array:
    """Enough of the rows for an average, from all along them."""
    return rows[:: max(1, len(rows) // count)]


def drawn_rows(table: EventTable, split: str | None, count: int, seed: int) -> Array:
    """At most `count` rows of a split, in the table's order. A larger count only adds rows."""
    rows = rows_of(table, split)
    order = identity_of([np.array([derive(seed, "subset")]), rows]).argsort()
    return np.sort(rows[order[:count]])


def select(
    output: Path, tables: list[Path], train_events: int, validation_events: int, seed: int
) -> None:
    """A table for a network that trains on only some of the training split."""
    table = EventTable(tables)
    counts = {"train": train_events, "validation": validation_events}
    rows = np.concatenate([drawn_rows(table, *pair, seed) for pair in counts.items()])
    write_events(output, table.batches(rows, 16 * JETS_AT_ONCE))
