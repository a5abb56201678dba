"""Which row of a second table belongs to which event."""

from collections.abc import Mapping

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.formats.truth_tree import joiner
from calolab.studies.custom.inputs.columns import Column, Columns


class Truth:
    def __init__(self, table: str, labels: dict[str, Array], keys: dict[str, Array]) -> None:
        """`keys` has, for each row, what its event's columns of those names hold."""
        self.rows = len(next(iter(keys.values())))
        self.added_to = joiner(labels | keys, [*keys], table or "its truth")


def _numbers_in(file: Columns, table: str, numbers: Mapping[str, Column]) -> dict[str, Array]:
    """That table's own event numbers, if it has them all."""
    found = {ours: file.within(table, column.name) for ours, column in numbers.items()}
    if len(found) == 1 and not all(found.values()):
        found = dict.fromkeys(found, file.number_in(table))
    return {k: file.whole(v) for k, v in found.items() if v} if all(found.values()) else {}


def _agree(file: Columns, theirs: Mapping[str, Array], numbers: Mapping[str, Column]) -> bool:
    return all(np.array_equal(theirs[name], file.whole(numbers[name])) for name in theirs)


def refuse_other_order(file: Columns, table: str, numbers: Mapping[str, Column]) -> None:
    """Of a table whose hits are read beside the first's, row by row."""
    if not _agree(file, _numbers_in(file, table, numbers), numbers):
        raise CalolabError(f"{file.source}: {table} must list the same events as the first hits do")


def truth_in(
    file: Columns,
    labels: Mapping[str, Column],
    numbers: Mapping[str, Column],
    events: int | None,
    numbers_repeat: bool,
) -> Truth:
    """`numbers` are the hits'. `events` is how many they have, unless each hit has a row."""
    first, values = next(iter(labels.values())), {k: file.whole(v) for k, v in labels.items()}
    rows = max(map(len, values.values()))
    theirs = {k: v for k, v in _numbers_in(file, first.table, numbers).items() if len(v) == rows}
    where = f"{file.source}: {first} in {first.table or 'it'}"
    if min(map(len, values.values())) < rows:
        raise CalolabError(f"{where} and the other labels there differ in length")
    if rows == events and _agree(file, theirs, numbers):
        return Truth(first.table, values, {"entry": np.arange(rows)})
    if numbers_repeat:
        raise CalolabError(
            f"{where} cannot be matched by numbers that repeat; name the files unjoined"
        )
    if theirs:
        return Truth(first.table, values, theirs)
    if events is None and len(numbers) == 1:
        return Truth(first.table, values, {"event": np.arange(rows)})
    raise CalolabError(
        f"{where} has {rows:,} rows, which are not the hits' events; to match them, both need the "
        "number that custom.event names"
    )
