"""The two ML4SCI layouts of dense jet images, HDF5 and Parquet, read a block at a time."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.files import atomic
from calolab.jets.grid import CHANNELS, HDF5_UNIT_GEV, SIDE, entries_of, hits_of_entries, images_of
from calolab.jets.units import FormatError, in_unit

IMAGE_NAMES = ("X_jets", "X_jet")
LABELS = ("y", "pt", "m0")
COLUMNS = (*LABELS, "event", "collision")
CHANNEL_FIRST, CHANNEL_LAST = (len(CHANNELS), SIDE, SIDE), (SIDE, SIDE, len(CHANNELS))
BLOCK_JETS = 64
UNIT_ATTRIBUTE = "unit_gev"


def image_name(names: Collection[str]) -> str:
    for name in IMAGE_NAMES:
        if name in names:
            return name
    raise FormatError(f"it has no X_jets, only {', '.join(names) or 'nothing'}")


def check_shape(shape: tuple[int, ...]) -> None:
    if shape not in (CHANNEL_FIRST, CHANNEL_LAST):
        raise FormatError(f"its images have shape {shape}, not {CHANNEL_LAST} or {CHANNEL_FIRST}")


def block_of(
    jets: int, shape: tuple[int, ...], entries: Iterable[Array], unit_gev: float
) -> Events:
    jet, *place, value = entries
    channel, row, column = place if shape == CHANNEL_FIRST else (place[2], *place[:2])
    return hits_of_entries(jets, jet, channel, row, column, value.astype(np.float64) * unit_gev)


def hdf5_entries(images: Any, start: int, stop: int) -> Iterator[Array]:
    """Whole storage chunks only: h5py's automatic ones span thousands of jets and a few rows."""
    step = images.chunks[1] if stop - start > 4 * BLOCK_JETS else images.shape[1]
    slabs = []
    for top in range(0, images.shape[1], step):
        jet, row, *rest = entries_of(images[start:stop, top : top + step])
        slabs.append((jet, row + top, *rest))
    return map(np.concatenate, zip(*slabs, strict=True))


def hdf5_blocks(file: Any, images: Any, unit_gev: float) -> Iterator[Events]:
    labels = {name: file[name] for name in COLUMNS if name in file}
    for name, values in labels.items():
        if values.size != len(images):
            raise FormatError(f"it has {len(images)} images but {values.size} values of {name}")
    stored = images.chunks[0] if images.chunks else 1
    step = stored * max(1, BLOCK_JETS // stored)
    for start in range(0, len(images), step):
        stop = min(start + step, len(images))
        block = block_of(
            stop - start, images.shape[1:], hdf5_entries(images, start, stop), unit_gev
        )
        yield replace(block, columns={k: v[start:stop].ravel() for k, v in labels.items()})


def read_hdf5(path: Path, unit_gev: float | None) -> Iterator[Events]:
    # Read-only and shared file systems often refuse HDF5's lock.
    with h5py.File(path, locking=False) as file:
        images = file[image_name(file)]
        check_shape(getattr(images, "shape", ())[1:])
        stated = images.attrs.get(UNIT_ATTRIBUTE, unit_gev)
        yield from in_unit(partial(hdf5_blocks, file, images), stated, HDF5_UNIT_GEV)


def unnested(column: Any, name: str) -> Array:
    """Nested lists as one array, with an axis for each level."""
    shape = [len(column)]
    while column.type.num_fields:
        lengths = pc.unique(pc.list_value_length(column)).to_pylist()
        if len(lengths) != 1 or None in lengths:
            raise FormatError(f"the lists in its {name} are not all of one length")
        shape += lengths
        column = column.flatten()
    return np.asarray(column.to_numpy(zero_copy_only=False)).reshape(shape)


def parquet_blocks(path: Path, unit_gev: float) -> Iterator[Events]:
    # With its default buffering, Arrow keeps every row group that it has read.
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
        names = file.schema_arrow.names
        image, labels = image_name(names), [name for name in COLUMNS if name in names]
        for batch in file.iter_batches(BLOCK_JETS, columns=[image, *labels], use_threads=False):
            images = unnested(batch[image], image)
            check_shape(images.shape[1:])
            block = block_of(len(images), images.shape[1:], entries_of(images), unit_gev)
            yield replace(block, columns={k: unnested(batch[k], k).ravel() for k in labels})


def read_parquet(path: Path, unit_gev: float | None) -> Iterator[Events]:
    return in_unit(partial(parquet_blocks, path), unit_gev, 1.0)


def write_hdf5(path: Path, jets: int, blocks: Iterable[Events]) -> None:
    """Write `jets` jets, which `blocks` must supply with their `y`, `pt` and `m0`."""
    with atomic(path) as scratch, h5py.File(scratch, "w", locking=False) as file:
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
