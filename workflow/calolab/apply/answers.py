"""One row for every event, whether or not a model can answer for it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from calolab.apply.doubts import Doubt
from calolab.apply.task import ARRAYS, Predictor, StudyTask
from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import Source
from calolab.events.table import Events

IDENTIFIERS = ("event", "run")
TRIAL_HITS = 200
Table = dict[str, Array]


@contextmanager
def loading(model: Path) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, KeyError) as error:  # from torch, pydantic or XGBoost
        reason = " ".join(str(error).split())[:150]
        raise CalolabError(f"{model} is damaged, or from another calolab ({reason})") from error


def made_up_event(task: StudyTask, hits: int) -> dict[str, Array]:
    """Each branch as a file would hold it, as (1, hits)."""
    branches = task.made_up_hits(hits, np.random.default_rng(hits))
    theirs = task.layout.branches
    return {theirs.get(k, k): values.astype(np.float32)[None] for k, values in branches.items()}


class Answerer:
    def __init__(self, task: StudyTask, predictor: Predictor) -> None:
        self.task, self.predictor = task, predictor
        # One trial gives the columns, which files with no hits need too.
        plain = task.with_layout(type(task.layout)())
        (raw,) = plain.read_arrays(made_up_event(plain, TRIAL_HITS), print)
        trial = plain.standard_hits(ARRAYS, raw)
        self.types = {name: values.dtype for name, values in predictor(trial).items()}
        self.no_rows = self.rows(trial.take(np.arange(0)), np.arange(0), [])

    def rows(self, events: Events, entry: Array, doubts: Iterable[Doubt]) -> Table:
        """An event with no hits gets NaN: any number would only repeat the training sample."""
        predicted = {name: np.full(len(events), np.nan, kind) for name, kind in self.types.items()}
        if len(lit := np.flatnonzero(events.counts)):
            with_hits = events if len(lit) == len(events) else events.take(lit)
            for name, values in self.predictor(with_hits).items():
                predicted[name][lit] = values
            for doubt in doubts:
                doubt.look(with_hits)
        numbers = {name: events.columns[name] for name in IDENTIFIERS if name in events.columns}
        return numbers | predicted | {"entry": entry}

    def tables(
        self, source: Source, chunks: Iterable[Events], tell: Callable[[str], None]
    ) -> Iterator[Table]:
        """The rows of each chunk. After the last, `tell` gets whatever the user should know."""
        doubts, empty, failed = self.task.doubts(), 0, 0
        for raw in chunks:
            events = self.task.standard_hits(source, raw)
            table = self.rows(events, raw.columns["entry"], doubts)
            finite = np.all([np.isfinite(table[name]) for name in self.types], axis=0)
            empty += int((events.counts == 0).sum())
            failed += int((~finite & (events.counts > 0)).sum())
            yield table
        if empty:
            tell(f"{source}: {empty:,} of its events had no hits, and got NaN")
        if failed:
            tell(f"{source}: for {failed:,} of its events the model gave no finite answer")
        for doubt in doubts:
            for notice in doubt.notices():
                tell(f"{source}: {notice}")

    def answer_arrays(self, given: Any) -> tuple[Table, list[str]]:
        """All the rows, and the notices."""
        notices: list[str] = []
        chunks = self.task.read_arrays(given, notices.append)
        tables = [self.no_rows, *self.tables(ARRAYS, chunks, notices.append)]
        return {name: np.concatenate([t[name] for t in tables]) for name in self.no_rows}, notices
