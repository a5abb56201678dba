"""Where the cells of a sub-detector lie, if its hits do not say."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pyarrow import ArrowInvalid, csv

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.pipeline.fingerprints import checksum_of
from calolab.studies.custom.settings import MOST_DIMENSIONS
from calolab.studies.custom.survey import Cells

FORM = "a line of titles, such as cell,x,y,z, and then a line of numbers for each cell"


def read_map(path: Path, dense_ids: Sequence[int] = ()) -> Cells:
    """Of an array with a place for every cell, `dense_ids` numbers the places."""
    try:
        with path.open("rb") as file:
            table = csv.read_csv(file)
    except ArrowInvalid as error:
        raise CalolabError(f"{path} must have {FORM}") from error
    first = table.column_names[0].strip().lower()
    try:
        columns = [column.to_numpy() for column in table.columns]
        ids = np.arange(len(table)) if first == "x" else columns.pop(0)
        positions = np.column_stack(columns).astype(np.float64)
    except ValueError as error:
        raise CalolabError(f"{path} must have {FORM}") from error
    is_sound = (
        ids.dtype.kind in "iu" and np.isfinite(positions).all() and first[:1] not in "-0123456789"
    )
    if not is_sound or positions.shape[1] > MOST_DIMENSIONS:
        raise CalolabError(f"{path} must have {FORM}")
    distinct, rows, counts = np.unique(ids, return_index=True, return_counts=True)
    if counts.max() > 1:
        raise CalolabError(f"{path} lists the cell {distinct[counts.argmax()]} twice")
    if len(dense_ids) and first != "x":
        if lacking := sorted(set(dense_ids) - set(distinct.tolist())):
            raise CalolabError(f"{path} has no line for the cell {lacking[0]}")
        rows = rows[np.searchsorted(distinct, dense_ids)]
    return Cells(
        count=len(rows),
        ids=[] if len(dense_ids) else distinct.tolist(),
        positions=positions[rows].tolist(),
        checksum=checksum_of(path),
    )


class CellTable:
    """`first` is the row of its first cell in the embedding, whose row 0 is for all others."""

    def __init__(self, cells: Cells, first: int) -> None:
        self.cells, self.first = cells, first
        self.ids = np.array(cells.ids or range(cells.count), np.int64)
        if cells.shape:
            self.positions = np.column_stack(np.unravel_index(self.ids, cells.shape))
        else:
            self.positions = np.array(cells.positions or np.arange(cells.count)[:, None])

    def look_up(self, ids: Array) -> tuple[Array, Array, Array]:
        """Each cell's position, its row in the embedding, and whether it is one of the cells."""
        rows = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        known = self.ids[rows] == ids
        return self.positions[rows], (self.first + rows) * known * self.cells.is_embedded, known


def cell_tables(cells: Sequence[Cells | None]) -> list[CellTable | None]:
    firsts = np.cumsum([1, *(own.count if own and own.is_embedded else 0 for own in cells)])
    return [CellTable(own, firsts[index]) if own else None for index, own in enumerate(cells)]
