"""The ML4SCI layout of dense jet images: in HDF5 as GeV/100, and elsewhere as GeV."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from calolab.apply.replacing import GENERATED
from calolab.events.formats.hdf5 import Group
from calolab.events.formats.named_arrays import FormatError, NamedArrays, with_columns
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import (
    CHANNELS,
    HDF5_UNIT_GEV,
    SIDE,
    hits_of_entries,
    images_of,
)
from calolab.studies.jets.inputs.units import in_unit

IMAGE_NAMES = ("X_jets", "X_jet")
LABELS = ("y", "pt", "m0")
CHANNEL_FIRST, CHANNEL_LAST = (len(CHANNELS), SIDE, SIDE), (SIDE, SIDE, len(CHANNELS))
BLOCK_JETS = 64
UNIT_ATTRIBUTE = "unit_gev"


def read_images(
    arrays: NamedArrays, name: str, labels: Mapping[str, str], unit_gev: float | None
) -> Iterator[Events]:
    def blocks(unit_gev: float) -> Iterator[Events]:
        for (jets, *shape), (jet, *place, value) in arrays.sparse(name, BLOCK_JETS):
            if (size := tuple(shape)) not in (CHANNEL_FIRST, CHANNEL_LAST):
                wanted = f"{CHANNEL_LAST} or {CHANNEL_FIRST}"
                raise FormatError(f"its images have shape {size}, not {wanted}")
            channel, row, column = place if size == CHANNEL_FIRST else (place[2], *place[:2])
            gev = value.astype(np.float64) * unit_gev
            yield hits_of_entries(jets, jet, channel, row, column, gev)

    usual_gev, _ = 1.0, arrays.length(name)  # which refuses an array that is not there
    if isinstance(arrays, Group):
        usual_gev, unit_gev = HDF5_UNIT_GEV, arrays.given[name].attrs.get(UNIT_ATTRIBUTE, unit_gev)
    return with_columns(in_unit(blocks, unit_gev, usual_gev), arrays, labels, name)


class _Disk(io.FileIO):
    """Keeps a failed write for `check` to raise: inside the HDF5 library, it ends in a crash."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        left = memoryview(data)
        try:
            while left:
                left = left[super().write(left) :]
        except OSError as error:
            self.failure = error
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        return 0 if self.failure else super().truncate(size)

    def check(self) -> None:
        if self.failure:
            raise self.failure


def write_hdf5(path: Path, jets: int, blocks: Iterable[Events]) -> None:
    """Write `jets` jets, which `blocks` must supply with their `y`, `pt` and `m0`."""
    with _Disk(path, "w+") as disk, h5py.File(disk, "w") as file:
        file.attrs[GENERATED] = [IMAGE_NAMES[0], *LABELS]
        images = file.create_dataset(
            IMAGE_NAMES[0],
            (jets, *CHANNEL_LAST),
            "f4",
            chunks=(1, *CHANNEL_LAST),
            compression="lzf",
        )
        images.attrs[UNIT_ATTRIBUTE] = HDF5_UNIT_GEV
        labels = {name: file.create_dataset(name, (jets,), "f4") for name in LABELS}
        start = 0
        for block in blocks:
            rows = slice(start, start := start + len(block))
            images[rows] = images_of(block).transpose(0, 2, 3, 1) / HDF5_UNIT_GEV
            for name, values in labels.items():
                values[rows] = block.columns[name]
            disk.check()
    disk.check()
