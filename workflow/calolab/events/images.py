"""An image shard: an event table whose hits are the lit parts of each event's image."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from pydantic import ImportString

from calolab.arrays import Array
from calolab.events.table import Events, EventTable, read_events, write_events


def write_images(output: Path, table: Path, function: ImportString[Callable]) -> None:
    write_events(output, map(function, read_events(table)))


class Images:
    """Stored sparse, and made dense when indexed: (3, rows, columns) for each, in float32."""

    def __init__(self, shards: Sequence[Path], dense: Callable[[Events], Array]) -> None:
        self._table, self._dense = EventTable(shards), dense

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: int | slice | Sequence[int] | Array) -> Array:
        rows = np.arange(len(self))[index]
        images = self._dense(self._table.take(np.atleast_1d(rows)))
        return images if np.ndim(rows) else images[0]

    @property
    def columns(self) -> dict[str, Array]:
        """Each event's number, labels and split."""
        return {name: self._table.column(name) for name in self._table.chunks[0].columns}
