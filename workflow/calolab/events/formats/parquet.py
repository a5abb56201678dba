"""Parquet: columns of numbers, or of nested lists of them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import pyarrow.parquet as pq

from calolab.events.formats.named_arrays import FormatError, NamedArrays, as_awkward


def _array(name: str, column: Any) -> ak.Array:
    """Without Arrow's optional types. A missing number is NaN."""
    if isinstance(column, pa.FixedShapeTensorArray) and not column.null_count:
        return as_awkward(column.to_numpy_ndarray())
    column = getattr(column, "storage", column)  # of any other extension type
    if not hasattr(column.type, "value_field"):
        return as_awkward(column.to_numpy(zero_copy_only=False))
    if column.null_count:
        raise FormatError(f"its {name} has a null in place of a list")
    lists = ak.unflatten(_array(name, column.flatten()), column.value_lengths().to_numpy())
    return ak.to_regular(lists) if pa.types.is_fixed_size_list(column.type) else lists


class Columns(NamedArrays):
    def __init__(self, file: pq.ParquetFile) -> None:
        self.file, self.names = file, file.schema_arrow.names

    def length(self, name: str) -> int:
        return self.file.metadata.num_rows

    def blocks(self, names: Collection[str], size: int) -> Iterator[dict[str, Any]]:
        for batch in self.file.iter_batches(size, columns=list(names), use_threads=False):
            yield {name: _array(name, batch[name]) for name in names}


@contextmanager
def open_parquet(path: Path) -> Iterator[Columns]:
    # With its default buffering, Arrow keeps every row group that it has read.
    with (
        path.open("rb") as handle,
        pq.ParquetFile(handle, pre_buffer=False, buffer_size=2**20) as file,
    ):
        yield Columns(file)
