"""Jets as tensors. They travel as hits, and become dense on the device that trains."""

import numpy as np
import torch
from torch import Tensor

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import CHANNELS, HDF5_UNIT_GEV, SIDE, energies_of
from calolab.studies.jets.inputs.log_images import LOG_CHANNELS, as_images


def _tensors(events: Events, **values: Array) -> dict[str, Tensor]:
    place = np.stack([events.hits["ieta"], events.hits["iphi"]], axis=1, dtype=np.int64)
    arrays = {"counts": events.counts, "jet": events.owner, "place": place} | values
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def hit_tensors(events: Events) -> dict[str, Tensor]:
    """`counts` (jets,), and for each hit its `jet`, `place` (row, column) and `gev` by channel."""
    return _tensors(events, gev=energies_of(events))


def image_tensors(events: Events) -> dict[str, Tensor]:
    """The same, with each channel's `log` in the image in place of `gev`."""
    return _tensors(events, log=energies_of(as_images(events), LOG_CHANNELS))


def log_images(hits: dict[str, Tensor]) -> Tensor:
    """log(1 + E / 100 GeV) as (jets, 3, 125, 125), stored channel last for faster convolutions."""
    images = hits["log"].new_zeros(len(hits["counts"]), SIDE, SIDE, len(CHANNELS))
    images[hits["jet"], *hits["place"].T] = hits["log"]
    return images.permute(0, 3, 1, 2)


def in_gev(log_images: Tensor) -> Tensor:
    return torch.expm1(log_images) * HDF5_UNIT_GEV
