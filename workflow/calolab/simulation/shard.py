"""Writing simulated events as a ROOT tree."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from calolab.files import atomic
from calolab.progress import Progress

Event = Mapping[str, Any]
"""Branch name to a NumPy scalar, or to an array with one value per hit."""


def write_shard(path: Path, tree: str, numbers: range, simulate: Callable[[int], Event]) -> None:
    """Simulate the events with these numbers, and write them as a TTree counted by `n_hit`."""
    progress = Progress(len(numbers), "events")
    events = []
    for number in numbers:
        events.append(simulate(number))
        progress.update(len(events))

    per_event, per_hit = {}, {}
    for name, first in events[0].items():
        values = [event[name] for event in events]
        if np.ndim(first):
            per_hit[name] = ak.unflatten(np.concatenate(values), [len(v) for v in values])
        else:
            per_event[name] = np.array(values)
    branches = per_event | {"hits": ak.zip(per_hit)}
    types = {name: ak.type(values).content for name, values in branches.items()}
    # Through a handle, or the file would record its own path.
    with atomic(path) as scratch, scratch.open("w+b") as handle, uproot.recreate(handle) as file:
        file.mktree(tree, types, counter_name=lambda _: "n_hit", field_name=lambda _, name: name)
        file[tree].extend(branches)
