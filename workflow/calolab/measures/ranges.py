"""A few physical quantities of an event, and the ranges of them that a model was trained on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ImportString

from calolab.arrays import Array
from calolab.events.splits import rows_of
from calolab.events.subset import spread_over
from calolab.events.table import Events, EventTable
from calolab.files import write_json

EVENTS = 20_000


class Quantity(NamedTuple):
    name: str
    title: str
    measure: Callable[[Events], Array]
    """NaN for an event that does not have it."""
    advice: str
    margins: tuple[float | None, float | None]
    """The factors on the training events' lowest and highest values, less the tails."""
    allowance: float = 0.0
    """Added to the upper end, for a quantity that is nearly zero in training."""
    refused_share: float = 0.5
    """Of a file's events. Less than half, where a mistake shows in only some kinds of event."""
    tail: float = 0.002

    def range_in(self, events: Events) -> list[float | None]:
        """None stands for an open end."""
        if not len(values := (measured := self.measure(events))[np.isfinite(measured)]):
            return [None, None]
        # Few events would not have met the tails that more of the same kind have.
        spare = 1 + 3 / len(values) ** 0.5
        low, high = np.quantile(values, [self.tail, 1 - self.tail]).tolist()
        under, over = self.margins
        return [under and low * under / spare, over and high * over * spare + self.allowance]


def deposit(events: Events) -> Array:
    return events.sum(events.hits["energy"])


def hottest_hit(events: Events) -> Array:
    """Its energy. Every event must have a hit."""
    return np.maximum.reduceat(events.hits["energy"], events.offsets[:-1])


def record_ranges(
    output: Path, tables: list[Path], quantities: ImportString[Any] | None, about: dict[str, Any]
) -> None:
    """What a model file says of its training events: `about`, and their `ranges`."""
    table = EventTable(tables)
    events = table.take(spread_over(rows_of(table, "train"), EVENTS))
    events = events.take(np.flatnonzero(events.counts))
    ranges = {quantity.name: quantity.range_in(events) for quantity in quantities or ()}
    write_json(output, about | {"ranges": ranges})
