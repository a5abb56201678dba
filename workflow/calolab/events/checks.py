"""Refusing values that would give a silently wrong result."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events

Source = Path | str
"""What a message names: a file, or the arrays that a caller passed."""

MAX_HITS = 100_000
ENOUGH_HITS = 20  # to judge a unit by


def refuse(
    path: Source, events: Events, per_hit: bool, bad: Array, values: Array, why: str
) -> None:
    """Stop at the first bad value. `why` has a {} for it."""
    if bad.any():
        first = int(bad.argmax())
        entry = events.columns["entry"][events.owner[first] if per_hit else first]
        raise CalolabError(f"{path}, entry {entry}: {why.format(f'{values[first]:g}')}")


def check_counts(path: Source, events: Events) -> None:
    counts = events.counts
    refuse(path, events, False, counts > MAX_HITS, counts, f"{{}} hits; the limit is {MAX_HITS:,}")


def check_readable(path: Source, events: Events) -> None:
    """What holds for any detector."""
    check_counts(path, events)
    for per_hit, group in ((True, events.hits), (False, events.columns)):
        for name, values in group.items():
            refuse(path, events, per_hit, ~np.isfinite(values), values, f"{name} is {{}}")


def whole_numbers(path: Source, events: Events, name: str, otherwise: Array) -> Array:
    """An identifier, which an ntuple may store as a float."""
    values = events.columns.get(name, otherwise)
    if values.dtype.kind == "f":
        why = f"{name} is {{}}; events are told apart by whole numbers"
        refuse(path, events, False, values != np.rint(values), values, why)
        rounded = np.abs(values) > 2.0 ** (np.finfo(values.dtype).nmant + 1)
        why = f"{name} is {{}}, too large for its float to keep exactly; store it as an integer"
        refuse(path, events, False, rounded, values, why)
    elif values.dtype == np.uint64:
        why = f"{name} is {{}}; it must be a signed 64-bit integer"
        refuse(path, events, False, values >= 2**63, values, why)
    return values.astype(np.int64)
