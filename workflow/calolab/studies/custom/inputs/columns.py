"""Finding what a config names, in any tree or group of a file."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import Source
from calolab.events.formats.branches import ENTRIES_PER_CHUNK, has_fixed_size
from calolab.events.formats.named_arrays import NamedArrays, as_awkward, choose_tree, some_of
from calolab.settings import Layout, nearest
from calolab.studies.custom.settings import code_of

PROBED_ROWS = 16
EVENT = r"(event|evt|ev)_?(id|no|nr|num|number)?"
VECTOR = r"mom|dir|pos|vec|vert|(^|_)p($|_)"


class Column(NamedTuple):
    table: str
    name: str
    element: int | None = None
    """Along the last axis, as for `position[2]`."""

    def __str__(self) -> str:
        return self.name if self.element is None else f"{self.name}[{self.element}]"


def short_names(table: NamedArrays) -> list[str]:
    """A ROOT sub-branch is known without its parents' names."""
    return [name.rpartition("/")[2] for name in table.names]


def numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def is_text(values: Any) -> bool:
    return str(values.type.content).lstrip("?").startswith(("string", "bytes"))


class Columns:
    def __init__(self, source: Source, arrays: NamedArrays, layout: Layout, energy: str) -> None:
        """The main table is the one that holds `energy`."""
        self.source, self.tables, self.renamed = source, arrays.tables(), layout.branches
        self.texts: dict[float, str] = {}
        names = list(self.tables)
        if layout.tree and names != [""]:
            self.main = choose_tree(names, layout.tree, layout.tree)
            return
        holders = [name for name in names if self._in(name, self.renamed.get(energy, energy))]
        if len(holders) > 1:
            raise CalolabError(
                f"{source} has {energy} in {some_of(holders)}; choose one as custom.layout.tree"
            )
        self.main = holders[0] if holders else names[0]

    def _in(self, table: str, name: str) -> list[Column]:
        """The column of that name, or those that match it, in numeric order."""
        held = self.tables[table]
        for own in dict.fromkeys([name, name.removeprefix(f"{table}/").removeprefix(f"/{table}/")]):
            if own in held:
                return [Column(table, own)]
            if (picked := re.fullmatch(r"(.+)\[(\d+)\]", own)) and picked[1] in held:
                return [Column(table, picked[1], int(picked[2]))]
            if matching := [each for each in short_names(held) if fnmatchcase(each, own)]:
                ordered = sorted(matching, key=lambda each: (numbers_in(each), each))
                return [Column(table, each) for each in ordered]
        return []

    def within(self, table: str, name: str) -> Column | None:
        """Under the last part of its name, as an event number is in a second table."""
        name = self.renamed.get(name, name)
        return next(iter(self._in(table, name) or self._in(table, name.rpartition("/")[2])), None)

    def number_in(self, table: str) -> Column | None:
        """What is named like an event number."""
        names = (
            name for name in short_names(self.tables[table]) if re.fullmatch(EVENT, name, re.I)
        )
        return next((Column(table, name) for name in names), None)

    def matching(self, name: str, key: str, main_last: bool = False) -> list[Column]:
        """`key` is where the config names it."""
        name = self.renamed.get(name, name)
        others = {table: self._in(table, name) for table in self.tables if table != self.main}
        others = {table: found for table, found in others.items() if found}
        if (own := self._in(self.main, name)) and not (main_last and others):
            return own
        if len(others) > 1:
            choices = some_of(f"{table}/{name}" for table in others)
            raise CalolabError(
                f"{self.source} has several {name}; in {key}, write one of {choices}"
            )
        if not others:
            known = [each for table in self.tables.values() for each in short_names(table)]
            close = f"; the nearest is {nearest(name.rpartition('/')[2], known)}" if known else ""
            raise CalolabError(f"{self.source} has no {name}, which {key} names{close}")
        return next(iter(others.values()))

    def find(self, name: str, key: str, main_last: bool = False) -> Column:
        if len(found := self.matching(name, key, main_last)) > 1:
            raise CalolabError(f"{self.source}: {name} in {key} matches {len(found)} branches")
        return found[0]

    def components(self, names: Sequence[str], key: str, main_last: bool = False) -> list[Column]:
        """One name may stand for an array of two or three coordinates."""
        found = [self.find(name, key, main_last) for name in names]
        if len(found) != 1 or not self.length(found[0]) or (probe := self.probe(found[0])).ndim < 2:
            return found
        widths = np.unique(ak.to_numpy(ak.flatten(ak.num(probe, axis=-1), axis=None)))
        is_vector = probe.ndim == 3 or has_fixed_size(probe) or key.endswith("direction")
        if is_vector and widths.tolist() in ([2], [3]):
            if key.endswith("number") and not re.search(VECTOR, name := found[0].name, re.I):
                raise CalolabError(
                    f"{self.source}: {name} has {widths[0]} values an event; in {key}, write "
                    f"'{name}[0]' for the first, or list each for the vector's length"
                )
            return [found[0]._replace(element=index) for index in range(widths[0])]
        return found

    def length(self, column: Column) -> int:
        return self.tables[column.table].length(column.name)

    def pieces(self, column: Column, size: int) -> Iterator[Any]:
        for piece in map(as_awkward, self.tables[column.table].pieces(column.name, size)):
            if column.element is not None and (
                piece.ndim < 2 or ak.any(ak.num(piece, axis=-1) <= column.element)
            ):
                raise CalolabError(f"{self.source}: {column.name} has no element {column.element}")
            yield piece if column.element is None else piece[..., column.element]

    def probe(self, column: Column) -> Any:
        return next(self.pieces(column, PROBED_ROWS))

    def label(self, column: Column, values: Any) -> Array:
        """A number for each row: of a list its first, of one-hot its place, of a name its code."""
        if values.ndim == 2 and not values.fields:
            if has_fixed_size(values) and not is_text(values[:, 0]):
                held = ak.to_numpy(values)
                if held.shape[1] > 1 and np.isin(held, (0, 1)).all() and (held.sum(1) == 1).all():
                    return held.argmax(axis=1)
            values = ak.firsts(values) if ak.any(ak.num(values) == 0) else values[:, 0]
        if is_text(values):
            words = np.char.strip(np.array(values.tolist()).astype(str))
            distinct, inverse = np.unique(words, return_inverse=True)
            self.texts |= {code_of(word): word for word in distinct.tolist()}
            return np.array([code_of(word) for word in distinct], np.float64)[inverse]
        if values.ndim != 1 or values.fields:
            raise CalolabError(
                f"{self.source}: {column} must be one value per event, not {values.type.content}"
            )
        return ak.to_numpy(ak.fill_none(values, np.nan))

    def whole(self, column: Column) -> Array:
        pieces = self.pieces(column, ENTRIES_PER_CHUNK) if self.length(column) else ()
        return np.concatenate([np.empty(0, int), *(self.label(column, part) for part in pieces)])
