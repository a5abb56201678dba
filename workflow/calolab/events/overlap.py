"""The same events in two files, which checksums miss after a merge, a skim or a new format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.splits import identity_of_hits
from calolab.events.table import read_events
from calolab.files import write_json
from calolab.progress import announce

FEWEST_HITS = 5  # different events with fewer can look alike
TOLERATED_SHARE = 0.001  # of a file's events; large samples have some look-alikes and repeats


def _identities(table: Path, by: Sequence[str], lit: Sequence[str]) -> Array:
    found = [np.empty(0, np.uint64)]
    for events in read_events(table):
        hits = {name: events.hits[name] for name in by or events.hits}
        compared = replace(events, hits=hits | {name: events.hits[name] > 0 for name in lit})
        found.append(identity_of_hits(compared)[events.counts >= FEWEST_HITS])
    return np.unique(np.concatenate(found))


def refuse_overlap(
    output: Path,
    training: list[tuple[str, Path]],
    external: list[tuple[str, Path]],
    by: Sequence[str] = (),
    lit: Sequence[str] = (),
) -> None:
    """Each table comes with its file's name.

    Hits are compared by the values of `by`, or of all, and by whether each of `lit` is above zero.
    """
    known = [_identities(table, by, lit) for _, table in training]
    everything, first = np.unique(np.concatenate(known), return_index=True)
    owner = np.repeat(np.arange(len(known)), [len(part) for part in known])[first]
    for index, (name, table) in enumerate([*training, *external]):
        ours = known[index] if index < len(known) else _identities(table, by, lit)
        owners = owner[np.searchsorted(everything, ours[np.isin(ours, everything)])]
        if len(others := owners[owners != index]):
            shared = f"{len(others):,} events of {name} are also in {training[others[0]][0]}"
            if len(others) > TOLERATED_SHARE * len(ours):
                raise CalolabError(f"{shared}, which is trained on; leave one of them out")
            announce(f"{shared}: too few to matter, and kept")
    write_json(output, {"distinct_training_events": len(everything)})
