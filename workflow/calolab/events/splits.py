"""Train, validation and test. An event's split depends on its identity and the seed alone."""

from collections.abc import Iterable

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events, EventTable
from calolab.seeds import derive
from calolab.settings import Splits

SPLITS = ("train", "validation", "test")


def _scramble(words: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ words >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> np.uint64(31)


def identity_of(numbers: Iterable[Array]) -> Array:
    """One 64-bit word for each row of some integer columns, such as run and event number."""
    identity = np.zeros(1, np.uint64)
    for column in numbers:
        identity = _scramble(identity ^ column.astype(np.int64).view(np.uint64))
    return identity


def identity_of_hits(events: Events) -> Array:
    """For files with no event numbers: the same hits are the same event, in any order or file."""
    bits = (events.hits[name].astype(np.float32).view(np.int32) for name in sorted(events.hits))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(identity_of(bits))])
    return np.diff(running[events.offsets])


def assign_splits(identity: Array, splits: Splits, seed: int) -> Array:
    """The `split` column: an index into SPLITS."""
    draw = _scramble(identity ^ np.uint64(derive(seed, "split"))) / 2.0**64
    return (2 - np.digitize(draw, [splits.test, splits.test + splits.validation])).astype(np.int8)


def rows_of(table: EventTable, split: str | None) -> Array:
    """The rows of one split, or all of them."""
    if split is None:
        return np.arange(len(table))
    rows = np.flatnonzero(table.column("split") == SPLITS.index(split))
    if not len(rows):
        raise CalolabError(
            f"none of the {len(table):,} events fell in the {split} split: there are too few, "
            "or their event numbers are all the same"
        )
    return rows
