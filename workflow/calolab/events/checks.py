"""Refusing values that would give a silently wrong result."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events

MAX_HITS = 100_000


def refuse(path: Path, events: Events, per_hit: bool, bad: Array, values: Array, why: str) -> None:
    """Stop at the first bad value. `why` has a {} for it."""
    if bad.any():
        first = int(bad.argmax())
        entry = events.columns["entry"][events.owner[first] if per_hit else first]
        raise CalolabError(f"{path}, entry {entry}: {why.format(f'{values[first]:g}')}")


def check_readable(path: Path, events: Events) -> None:
    """What holds for any detector."""
    counts = events.counts
    refuse(path, events, False, counts > MAX_HITS, counts, f"{{}} hits; the limit is {MAX_HITS:,}")
    for per_hit, group in ((True, events.hits), (False, events.columns)):
        for name, values in group.items():
            refuse(path, events, per_hit, ~np.isfinite(values), values, f"{name} is {{}}")
