"""Predictions, stored per event as Parquet beside the event's own columns."""

from collections.abc import Iterable, Mapping
from itertools import chain, starmap
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events

FORMAT = {b"calolab.predictions": b"1"}


def write_predictions(path: Path, batches: Iterable[tuple[Events, Mapping[str, Array]]]) -> None:
    """One row per event: its columns, then one number for each predicted quantity."""

    def table_of(events: Events, predicted: Mapping[str, Array]) -> pa.Table:
        if both := sorted(events.columns.keys() & predicted):
            raise CalolabError(f"{both[0]} is both a label and a prediction; rename the target")
        return pa.table({**events.columns, **predicted})

    parts = starmap(table_of, batches)
    first = next(parts)
    with pq.ParquetWriter(path, first.schema.with_metadata(FORMAT)) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def read_predictions(path: Path) -> dict[str, Array]:
    table = pq.ParquetFile(path).read()
    return {name: table[name].to_numpy() for name in table.column_names}
