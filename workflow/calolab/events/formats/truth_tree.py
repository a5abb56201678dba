"""Labels that lie in another tree of the file, joined to the hits by the events' numbers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.formats.named_arrays import FormatError
from calolab.events.splits import identity_of
from calolab.events.table import Events


def joined(
    chunks: Iterable[Events], truth: Mapping[str, Array], numbers: Sequence[str], tree: str
) -> Iterator[Events]:
    identity = identity_of(truth[name] for name in numbers)
    known, rows = np.unique(identity, return_index=True)
    if len(known) < len(identity):
        raise FormatError(f"{numbers[-1]} repeats in {tree}, so its labels cannot be matched")
    for events in chunks:
        wanted = identity_of(events.columns[name] for name in numbers)
        if (lacking := ~np.isin(wanted, known)).any():
            number = events.columns[numbers[-1]][lacking][0]
            raise FormatError(f"{tree} has no labels for {numbers[-1]} {number}")
        matched = rows[np.searchsorted(known, wanted)]
        labels = {name: values[matched] for name, values in truth.items()}
        yield replace(events, columns=labels | events.columns)
