"""The paper's particle images: sparse, as an image shard holds them, and dense at 960 × 480."""

from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.antineutron.detector.grid import CELLS, cell_map
from calolab.studies.antineutron.inputs.colours import colour_of


def as_images(events: Events) -> Events:
    """Each hit as its `cell`, and the `channel` and `brightness` that it is painted in."""
    if "brightness" in events.hits:
        return events
    channel, brightness = colour_of(events.hits["energy"])
    painted = {"channel": channel.astype(np.int8), "brightness": brightness}
    return replace(events, hits={"cell": events.hits["cell"]} | painted)


def dense_images(events: Events) -> Array:
    """(events, 3, 480, 960): red, green and blue from 0 to 1."""
    hits = as_images(events).hits
    colours = np.zeros((len(events), 3, CELLS + 1), np.float32)  # the last is for the gaps
    colours[events.owner, hits["channel"], hits["cell"]] = hits["brightness"]
    return colours[:, :, cell_map()]
