"""The one predictor, from a model and events to columns, and the workflow's jobs that use it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict, ImportString, validate_call

from calolab.arrays import Array
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.progress import Progress
from calolab.settings import Device
from calolab.training.model_file import read_model

EVENTS_AT_ONCE = 1000
Columns = dict[str, Array]


class Predictor:
    def __init__(self, predict: Callable[[Events], Columns]) -> None:
        """`predict` takes one event or more, with any number of hits, and reads no label."""
        self.predict = predict

    def store(self, output: Path, tables: list[Path], splits: Sequence[str | None]) -> None:
        """Streams the events of these splits. An event with no hits gets the model's guess."""
        table = EventTable(tables)
        rows = np.concatenate([rows_of(table, split) for split in splits])
        progress = Progress(len(rows), "events")

        def predicted() -> Iterator[tuple[Events, Columns]]:
            for done, events in enumerate(table.batches(rows, EVENTS_AT_ONCE)):
                progress.update(done * EVENTS_AT_ONCE)
                yield events, self.predict(events)

        write_predictions(output, predicted())


def predict(
    output: Path, model: Path, tables: list[Path], splits: list[str | None], device: Device
) -> None:
    Predictor(read_model(model, device).predict_events).store(output, tables, splits)


def predict_baseline(
    output: Path,
    function: ImportString[Callable],
    options: dict[str, Any],
    training: list[Path],
    tables: list[Path],
    splits: list[str | None],
) -> None:
    """With `training`, `function` learns from that and gives the one that predicts."""
    if training:
        fit = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
        function = fit(EventTable(training), **options)
    Predictor(function).store(output, tables, splits)
