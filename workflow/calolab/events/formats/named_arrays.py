"""What every format gives: named arrays of one length, some rows at a time."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events


class FormatError(CalolabError):
    """A fault in a file that the message does not name yet."""


class Sparse(NamedTuple):
    """Some rows of a dense array."""

    shape: tuple[int, ...]
    entries: tuple[Array, ...]


def entries_of(dense: Array) -> tuple[Array, ...]:
    """The index along each axis, and then the value, of all that is not zero."""
    flat = np.flatnonzero(dense != 0)
    return *np.unravel_index(flat, dense.shape), dense.reshape(-1)[flat]


def as_awkward(values: Any) -> ak.Array:
    if isinstance(values, np.ndarray):
        if values.dtype == object:  # a list for each row, as h5py and uproot give it
            return ak.from_iter(values)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    return ak.Array(values)


class NamedArrays:
    """A format gives `names`, `length`, and `pieces` or `blocks`."""

    names: Collection[str]
    padding_may_be_stale = False

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def length(self, name: str) -> int:
        raise NotImplementedError

    def pieces(self, name: str, size: int) -> Iterator[Any]:
        """One array, `size` rows at a time."""
        return (block[name] for block in self.blocks([name], size))

    def blocks(self, names: Collection[str], size: int) -> Iterator[dict[str, Any]]:
        streams = [map(as_awkward, self.pieces(name, size)) for name in names]
        return (dict(zip(names, block, strict=True)) for block in zip(*streams, strict=True))

    def dense(self, name: str, size: int) -> Iterator[Array]:
        for piece in self.pieces(name, size):
            try:
                yield np.asarray(piece)
            except ValueError as error:
                raise FormatError(f"the lists in its {name} are not all of one length") from error

    def sparse(self, name: str, size: int) -> Iterator[Sparse]:
        return (Sparse(piece.shape, entries_of(piece)) for piece in self.dense(name, size))


class InMemory(NamedArrays):
    """A record array, or a mapping of arrays or lists."""

    def __init__(self, given: Any) -> None:
        self.given = given
        self.names = list(given) if isinstance(given, Mapping) else ak.fields(given)

    def length(self, name: str) -> int:
        if not isinstance(self.given[name], Iterable):
            raise FormatError(f"{name} must be an array with one entry per event")
        return len(self.given[name])

    def pieces(self, name: str, size: int) -> Iterator[Any]:
        values = self.given[name]
        return (values[start : start + size] for start in range(0, len(values), size))


def with_columns(
    chunks: Iterable[Events], arrays: NamedArrays, names: Iterable[str], made_from: str
) -> Iterator[Events]:
    """Events made from the rows of one array, with others that have a number for each row."""
    columns, rows, done = {}, arrays.length(made_from), 0
    for name in names:
        pieces = [np.empty(0, np.int8), *map(np.ravel, arrays.dense(name, 2**20))]
        columns[name] = values = np.concatenate(pieces)
        if len(values) != rows or values.dtype.kind not in "biuf":
            raise FormatError(
                f"{name} must be one number for each of the {rows} rows of {made_from}, "
                f"and has {len(values)} values of {values.dtype}"
            )
    for chunk in chunks:
        own = slice(done, done := done + len(chunk))
        yield replace(chunk, columns=chunk.columns | {k: v[own] for k, v in columns.items()})
