"""The images that the autoencoders see: log(1 + E / 100 GeV) in each channel."""

from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import CHANNELS, HDF5_UNIT_GEV, images_of

LOG_CHANNELS = tuple(f"log_{name}" for name in CHANNELS)


def as_images(events: Events) -> Events:
    """Sparse, as an image shard holds them."""
    if LOG_CHANNELS[0] in events.hits:
        return events
    logs = {f"log_{name}": np.log1p(events.hits[name] / HDF5_UNIT_GEV) for name in CHANNELS}
    return replace(events, hits={name: events.hits[name] for name in ("ieta", "iphi")} | logs)


def dense_images(events: Events) -> Array:
    """(jets, 3, 125, 125): tracks, ECAL and HCAL."""
    return images_of(as_images(events), LOG_CHANNELS)
