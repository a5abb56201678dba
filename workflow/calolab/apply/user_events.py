"""The predictor on a user's own events: one row for each, and notices of what is unusual."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from calolab.apply.predictor import Columns, Predictor
from calolab.apply.range_checks import RangeCheck
from calolab.arrays import Array
from calolab.events.checks import Source
from calolab.events.reader import IN_MEMORY, EventReader, Tell
from calolab.events.table import Events

IDENTIFIERS = ("event", "run")


class UserPredictor(Predictor):
    def __init__(
        self, model: Any, reader: EventReader, range_checks: Callable[[], list[RangeCheck]] = list
    ) -> None:
        super().__init__(model.predict_events)
        self.reader, self.range_checks = reader, range_checks
        # One empty event gives the columns, which files with no hits need too.
        no_hits = {name: np.zeros(0, np.float32) for name in reader.branches.per_hit}
        raw = Events(np.zeros(2, np.int64), no_hits, {"entry": np.arange(1)})
        empty = reader.standard_hits(IN_MEMORY, raw)
        self.types = {name: values.dtype for name, values in self.predict(empty).items()}
        self.no_rows = self._rows(empty.take(np.arange(0)), np.arange(0), [])

    def _rows(self, events: Events, entry: Array, checks: Iterable[RangeCheck]) -> Columns:
        """An event with no hits gets NaN: any number would only repeat the training sample."""
        predicted = {name: np.full(len(events), np.nan, kind) for name, kind in self.types.items()}
        if len(lit := np.flatnonzero(events.counts)):
            with_hits = events if len(lit) == len(events) else events.take(lit)
            for name, values in self.predict(with_hits).items():
                predicted[name][lit] = values
            for check in checks:
                check.look(with_hits)
        numbers = {name: events.columns[name] for name in IDENTIFIERS if name in events.columns}
        return numbers | predicted | {"entry": entry}

    def rows(self, source: Source, chunks: Iterable[Events], tell: Tell) -> Iterator[Columns]:
        """Of each raw chunk. After the last, `tell` gets whatever the user should know."""
        checks, empty, failed = self.range_checks(), 0, 0
        for raw in chunks:
            events = self.reader.standard_hits(source, raw)
            rows = self._rows(events, raw.columns["entry"], checks)
            finite = np.all([np.isfinite(rows[name]) for name in self.types], axis=0)
            empty += int((events.counts == 0).sum())
            failed += int((~finite & (events.counts > 0)).sum())
            yield rows
        if empty:
            tell(f"{source}: {empty:,} of its events had no hits, and got NaN")
        if failed:
            tell(f"{source}: for {failed:,} of its events the model gave no finite answer")
        for notice in (notice for check in checks for notice in check.notices()):
            tell(f"{source}: {notice}")

    def rows_of_arrays(self, given: Any) -> tuple[Columns, list[str]]:
        """All the rows, and the notices."""
        notices: list[str] = []
        chunks = self.reader.read_arrays(given, notices.append)
        parts = [self.no_rows, *self.rows(IN_MEMORY, chunks, notices.append)]
        return {name: np.concatenate([p[name] for p in parts]) for name in self.no_rows}, notices
