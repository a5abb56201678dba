"""Labels that lie in another tree of the file, joined to the hits by the events' numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.formats.named_arrays import FormatError
from calolab.events.splits import identity_of
from calolab.events.table import Events


def joiner(
    truth: Mapping[str, Array], numbers: Sequence[str], tree: str
) -> Callable[[Events], Events]:
    """Gives a chunk of events their labels. The truth is sorted once, for all chunks."""
    identity = identity_of(truth[name] for name in numbers)
    known, rows = np.unique(identity, return_index=True)
    if len(known) < len(identity):
        raise FormatError(f"{numbers[-1]} repeats in {tree}, so its labels cannot be matched")

    def joined(events: Events) -> Events:
        wanted = identity_of(events.columns[name] for name in numbers)
        places = np.searchsorted(known, wanted)
        if (lacking := places == np.searchsorted(known, wanted, "right")).any():
            number = events.columns[numbers[-1]][lacking][0]
            raise FormatError(f"{tree} has no labels for {numbers[-1]} {number}")
        labels = {name: values[rows[places]] for name, values in truth.items()}
        return replace(events, columns=labels | events.columns)

    return joined
