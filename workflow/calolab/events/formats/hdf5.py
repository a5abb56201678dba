"""HDF5: the datasets of one group."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from calolab.errors import CalolabError
from calolab.events.formats.named_arrays import FormatError, InMemory, Sparse, entries_of


class Group(InMemory):
    def sparse(self, name: str, size: int) -> Iterator[Sparse]:
        """Whole storage chunks only: h5py's automatic ones span thousands of rows, thinly."""
        dataset = self.given[name]
        if dataset.ndim < 2 or not dataset.chunks or dataset.chunks[0] <= 4 * size:
            stored = dataset.chunks[0] if dataset.chunks else 1
            yield from super().sparse(name, stored * max(1, size // stored))
            return
        rows, thickness = dataset.chunks[:2]
        for start in range(0, len(dataset), rows):
            slabs = []
            for top in range(0, dataset.shape[1], thickness):
                row, second, *rest = entries_of(
                    dataset[start : start + rows, top : top + thickness]
                )
                slabs.append((row, second + top, *rest))
            shape = (min(rows, len(dataset) - start), *dataset.shape[1:])
            yield Sparse(shape, tuple(map(np.concatenate, zip(*slabs, strict=True))))


@contextmanager
def open_hdf5(path: Path, chosen: str | None) -> Iterator[Group]:
    if not h5py.is_hdf5(path):
        raise CalolabError(f"{path} is not ROOT, HDF5, Parquet, .npz or .json, or is cut short")
    # Read-only and shared file systems often refuse HDF5's lock.
    with h5py.File(path, locking=False) as file:
        # One layout serves all files, so its tree may be meant for the ROOT files beside this one.
        group = file[chosen] if chosen and isinstance(file.get(chosen), h5py.Group) else file
        datasets = {name: item for name, item in group.items() if getattr(item, "shape", ())}
        if not datasets:
            raise FormatError(f"it holds no array; set layout.tree to one of: {', '.join(group)}")
        yield Group(datasets)
