"""What every format gives: named arrays of one length, some rows at a time."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.sparse import entries_of
from calolab.events.table import Events

MOST_NAMES = 12
ANY_TREE = ""
"""As the usual tree's name, for a reader that looks through all the `tables`."""


class FormatError(CalolabError):
    """A fault in a file that the message does not name yet."""


class NoEventsError(CalolabError):
    """A file with nothing in it, as a thread that got no events leaves."""


def some_of(names: Iterable[object], near: str = "") -> str:
    """For a message, since a file may hold thousands. Those like `near` come first."""
    listed = list(map(str, names))
    shown = get_close_matches(near, listed, MOST_NAMES, 0) if len(listed) > MOST_NAMES else listed
    return ", ".join(shown) + f" and {len(listed) - len(shown):,} more" * (shown != listed)


def choose_tree(trees: Sequence[str], usual: str, chosen: str | None) -> str:
    """A ROOT tree, an HDF5 group or a JSON key: the user's, else the usual or the only one."""
    if (wanted := chosen or usual) == ANY_TREE:
        return trees[0]
    named = [name for name in trees if wanted == name.rpartition("/")[2]]
    candidates = [wanted] if wanted in trees else named if named or chosen else trees
    if len(candidates) != 1:
        advice = f"set layout.tree to one of: {some_of(trees, wanted)}"
        raise FormatError(f"it has no single tree {wanted}; {advice}")
    return candidates[0]


class Sparse(NamedTuple):
    """Some rows of a dense array."""

    shape: tuple[int, ...]
    entries: tuple[Array, ...]


def as_awkward(values: Any) -> ak.Array:
    if isinstance(values, np.ndarray):
        if values.dtype == object:  # a list for each row, as h5py and uproot give it
            return ak.from_iter(values)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    return ak.Array(values)


class NamedArrays:
    """A format gives `names`, `length`, and `pieces` or `blocks`."""

    names: Collection[str]
    books_names_late = False
    beside: Mapping[str, Callable[[], NamedArrays]] = {}
    """The file's other trees."""

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def tables(self) -> Mapping[str, NamedArrays]:
        """All the file's trees or groups, by name."""
        return {"": self}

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
    chunks: Iterable[Events], arrays: NamedArrays, names: Mapping[str, str], made_from: str
) -> Iterator[Events]:
    """Events made from the rows of one array, with others that have a number for each row.

    `names` maps ours to the file's, which may pick a column, as in `y[1]`.
    """
    columns, rows, done = {}, arrays.length(made_from), 0
    for ours, theirs in names.items():
        name, index = (
            picked.groups()
            if (picked := re.fullmatch(r"(.*)\[(\d+)\]", theirs))
            else (theirs, None)
        )
        if name not in arrays:
            raise FormatError(f"it has no {name}. It has: {some_of(arrays.names, name)}")
        pieces = (
            part[:, int(index) :][:, :1] if index else part for part in arrays.dense(name, 2**20)
        )
        columns[ours] = values = np.concatenate([np.empty(0, np.int8), *map(np.ravel, pieces)])
        if rows and len(values) == 2 * rows:
            raise FormatError(
                f"its {name} has two columns; which of them is the label? Map it as "
                f"layout.branches.{ours}='{name}[0]' or '{name}[1]'"
            )
        if len(values) != rows or values.dtype.kind not in "biuf":
            raise FormatError(
                f"{theirs} must be one number for each of the {rows} rows of {made_from}, "
                f"and has {len(values)} values of {values.dtype}"
            )
    for chunk in chunks:
        own = slice(done, done := done + len(chunk))
        yield replace(chunk, columns=chunk.columns | {k: v[own] for k, v in columns.items()})
