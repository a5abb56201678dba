"""The same events in two files, which checksums miss after a merge, a skim or a new format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.splits import identity_of_hits
from calolab.events.table import read_events
from calolab.files import write_json

FEWEST_HITS = 5  # different events with fewer can look alike


def _identities(table: Path, by: list[str]) -> Array:
    found = [np.empty(0, np.uint64)]
    for events in read_events(table):
        compared = replace(events, hits={name: events.hits[name] for name in by})
        found.append(identity_of_hits(compared)[events.counts >= FEWEST_HITS])
    return np.unique(np.concatenate(found))


def refuse_overlap(
    output: Path, training: list[tuple[str, Path]], external: list[tuple[str, Path]], by: list[str]
) -> None:
    """Each table comes with its file's name. `by` names the hits' quantities to compare."""
    known = [_identities(table, by) for _, table in training]
    everything, first = np.unique(np.concatenate(known), return_index=True)
    owner = np.repeat(np.arange(len(known)), [len(part) for part in known])[first]
    for index, (name, table) in enumerate([*training, *external]):
        ours = known[index] if index < len(known) else _identities(table, by)
        owners = owner[np.searchsorted(everything, ours[np.isin(ours, everything)])]
        if len(others := owners[owners != index]):
            raise CalolabError(
                f"{len(others):,} events of {name} are also in {training[others[0]][0]}, which is "
                "trained on; leave one of them out"
            )
    write_json(output, {"distinct_training_events": len(everything)})
