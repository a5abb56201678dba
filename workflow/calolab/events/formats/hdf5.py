"""HDF5: the datasets of one group."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401 (it registers Blosc, Zstandard and other filters)
import numpy as np

from calolab.errors import CalolabError
from calolab.events.formats.named_arrays import (
    ANY_TREE,
    FormatError,
    InMemory,
    NoEventsError,
    Sparse,
    choose_tree,
)
from calolab.events.sparse import entries_of


class Group(InMemory):
    def tables(self) -> dict[str, Group]:
        groups: dict[str, dict[str, Any]] = {}
        for path, dataset in self.given.items():
            group, _, name = path.rpartition("/")
            groups.setdefault(group, {})[name] = dataset
        return {name: Group(datasets) for name, datasets in groups.items()}

    def length(self, name: str) -> int:
        _refuse_if_lost(name, self.given[name])
        return super().length(name)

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


def _datasets(group: h5py.Group, above: tuple[h5py.Group, ...] = ()) -> Iterator[tuple[str, Any]]:
    """By their paths. A link that leads nowhere stands for its dataset."""
    for name in group:
        if (item := group.get(name)) is None:
            yield name, group.get(name, getlink=True)
        elif isinstance(item, h5py.Group) and item not in above:
            yield from ((f"{name}/{k}", v) for k, v in _datasets(item, (*above, group)))
        elif getattr(item, "shape", ()):
            yield name, item


def _refuse_if_lost(name: str, item: Any) -> None:
    """HDF5 would read zeros in the place of a virtual dataset's missing source."""
    if not isinstance(item, h5py.Dataset):
        target = getattr(item, "filename", item.path)
        raise FormatError(f"its {name} is a link to {target}, which is not there")
    for source in item.virtual_sources() if item.is_virtual else ():
        own, given = Path(item.file.filename), Path(source.file_name)
        places = [own] if given == Path() else [own.parent / given, given, own.parent / given.name]
        for found in [place for place in places if place.is_file()][:1]:
            with h5py.File(found, locking=False) as file:
                if source.dset_name in file:
                    break
        else:
            raise FormatError(f"part of its {name} is in {source.file_name}, which is not there")


@contextmanager
def open_hdf5(path: Path, usual: str, chosen: str | None) -> Iterator[Group]:
    if not h5py.is_hdf5(path):
        raise CalolabError(f"{path} is not ROOT, HDF5, Parquet, .npz or .json, or is cut short")
    # Read-only and shared file systems often refuse HDF5's lock.
    with h5py.File(path, locking=False) as file:
        if not (datasets := dict(_datasets(file))):
            raise NoEventsError(f"{path}: it holds no array, and so no events")
        groups = sorted({name.rpartition("/")[0] or "/" for name in datasets})
        # One layout serves all files, so its tree may be meant for the ROOT files beside this one.
        is_whole = groups == ["/"] or not (chosen or usual in groups or len(groups) == 1)
        is_whole |= usual == ANY_TREE
        prefix = "" if is_whole else f"{choose_tree(groups, usual, chosen)}/".lstrip("/")
        yield Group(
            {k.removeprefix(prefix): v for k, v in datasets.items() if k.startswith(prefix)}
        )
