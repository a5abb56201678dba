"""A feature table: an event table with no hits, and a column for each feature."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ImportString

from calolab.arrays import Array
from calolab.events.table import Events, read_events, write_events

PREFIX = "feature:"
Features = dict[str, Array]


def features_in(events: Events) -> Features:
    columns = events.columns.items()
    return {name.removeprefix(PREFIX): v for name, v in columns if name.startswith(PREFIX)}


def write_features(
    output: Path, table: Path, function: ImportString[Callable], options: dict[str, Any]
) -> None:
    """`function(events, **options)` gives each feature by name."""

    def of(events: Events) -> Events:
        found = {PREFIX + k: v.astype(np.float32) for k, v in function(events, **options).items()}
        return Events(np.zeros_like(events.offsets), {}, events.columns | found)

    write_events(output, map(of, read_events(table)))
