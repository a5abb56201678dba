"""From a simulated or a user's file to the event table.

Hits are `ieta`, `iphi` and the three channels in GeV. Columns are `event`, `collision` (jets that
share it share a split), `split`, the label `y`, and `pt` and `m0` where the file has them.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.branches import Branches
from calolab.events.cells import merge_cells, only_hits
from calolab.events.checks import Source, check_readable, refuse, whole_numbers
from calolab.events.reading import counted
from calolab.events.root import read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, write_events
from calolab.jets import grid
from calolab.jets.energyflow import read_energyflow
from calolab.jets.ml4sci import read_hdf5, read_parquet
from calolab.jets.settings import HIT_BRANCHES, Response
from calolab.jets.units import FormatError, in_unit
from calolab.progress import announce
from calolab.settings import Layout, Splits

HITS = Branches("jets", HIT_BRANCHES, numbers=("collision", "event"))
LABELLED = replace(HITS, optional=("y", "pt", "m0"))
PLACE = ("ieta", "iphi")
DAMAGE = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


def pixel_blocks(path: Source, chunks: Iterable[Events], unit_gev: float) -> Iterator[Events]:
    """From jets as lists of hit pixels."""
    for chunk in chunks:
        for name in PLACE:
            index = chunk.hits[name]
            off_grid = (index < 0) | (index >= grid.SIDE)
            if index.dtype.kind == "f":
                off_grid |= index != np.rint(index)
            refuse(path, chunk, True, off_grid, index, f"{name} is {{}}, not a pixel from 0 to 124")
        gev = {name: chunk.hits[name] * unit_gev for name in grid.CHANNELS}
        yield replace(chunk, hits=chunk.hits | gev)


def _blocks(
    path: Path,
    branches: Branches,
    layout: Layout,
    unit_gev: float | None,
    response: Response | None,
    seed: int,
) -> Iterator[Events]:
    """The content decides the format: these files go by many suffixes."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"root":
            chunks = read_root(path, branches, layout)
            yield from in_unit(partial(pixel_blocks, path, chunks), unit_gev, 1.0)
        elif magic == b"PAR1":
            yield from read_parquet(path, unit_gev)
        elif magic.startswith(b"PK") and response is not None:
            yield from read_energyflow(path, response, seed)
        elif h5py.is_hdf5(path):
            yield from read_hdf5(path, unit_gev)
        else:
            raise FormatError("it is not HDF5, Parquet, .npz or ROOT")
    except FormatError as fault:
        raise CalolabError(f"{path}: {fault}") from fault
    except DAMAGE as fault:
        reason = (str(fault).strip() or type(fault).__name__).splitlines()[0]
        raise CalolabError(f"{path} is damaged or cut short ({reason})") from fault


def standard_hits(path: Source, raw: Events) -> Events:
    """One hit per pixel, none negative, and `event`. This needs no labels."""
    check_readable(path, replace(raw, columns={"entry": raw.columns["entry"]}))
    row, column = (raw.hits[name].astype(np.int16, copy=False) for name in PLACE)
    gev = {name: np.maximum(raw.hits[name], 0) for name in grid.CHANNELS}
    jets = merge_cells(replace(raw, hits=gev), row * grid.SIDE + column, grid.SIDE**2)
    jets = only_hits(jets, np.logical_or.reduce([jets.hits[name] > 0 for name in gev]))
    row = jets.hits["cell"] // grid.SIDE
    hits = {"ieta": row, "iphi": jets.hits["cell"] - row * grid.SIDE}
    hits |= {name: jets.hits[name] for name in gev}
    number = whole_numbers(path, raw, "event", raw.columns["entry"])
    return Events(jets.offsets, hits, {"event": number})


def _standardise(path: Path, raw: Events, need_labels: bool) -> Events:
    events, given, entry = standard_hits(path, raw), raw.columns, raw.columns["entry"]
    absent = np.full(len(raw), np.nan)
    for name in given:
        if given[name].dtype.kind not in "biuf" or len(given[name]) != len(raw):
            raise CalolabError(f"{path}: {name} must be one number for each jet")
    y = given.get("y", absent).astype(np.float64)
    if need_labels and np.isnan(y).any():
        raise CalolabError(
            f"{path}, entry {entry[np.isnan(y)][0]}: the jet has no label y, so it cannot be "
            "trained on; name the file under jets.external"
        )
    unknown = ~np.isin(y, (grid.GLUON, grid.QUARK)) & ~np.isnan(y)
    refuse(path, raw, False, unknown, y, "y is {}; it must be 1 for a quark or 0 for a gluon")

    # Pixels alone, since the layouts' units round one jet's energies differently.
    pixels = replace(events, hits={name: events.hits[name] for name in PLACE})
    if "collision" in given:
        collision = whole_numbers(path, raw, "collision", entry)
    else:
        collision = identity_of_hits(pixels).view(np.int64)
    columns = events.columns | {
        "collision": collision,
        "y": np.nan_to_num(y, nan=grid.UNLABELLED).astype(np.int8),
    }
    columns |= {name: given.get(name, absent).astype(np.float32) for name in ("pt", "m0")}
    return replace(events, columns=columns)


def read_raw(
    path: Path,
    layout: Layout,
    unit_gev: float | None,
    response: Response | None,
    seed: int,
    labelled: bool,
) -> Iterator[Events]:
    """Every jet of the file, in order. `response` and `seed` turn particles into images."""
    blocks = _blocks(path, LABELLED if labelled else HITS, layout, unit_gev, response, seed)
    done = negative = 0
    for raw in counted(path, blocks, "jets"):
        entry: dict[str, Array] = {"entry": done + np.arange(len(raw))}
        yield replace(raw, columns=entry | raw.columns)
        done += len(raw)
        negative += sum(int(np.count_nonzero(raw.hits[name] < 0)) for name in grid.CHANNELS)
    if negative:
        announce(f"{path}: {negative:,} negative pixel values were read as zero")


def read_file(
    path: Path,
    layout: Layout,
    unit_gev: float | None,
    response: Response | None,
    seed: int,
    need_labels: bool = False,
) -> Iterator[Events]:
    blocks = read_raw(path, layout, unit_gev, response, seed, True)
    return (_standardise(path, raw, need_labels) for raw in blocks)


def convert(
    output: Path,
    source: Path,
    layout: Layout,
    unit_gev: float | None,
    response: Response | None,
    need_labels: bool,
    splits: Splits,
    seed: int,
) -> None:
    def with_split(jets: Events) -> Events:
        split = assign_splits(identity_of([jets.columns["collision"]]), splits, seed)
        return replace(jets, columns=jets.columns | {"split": split})

    jets = read_file(source, layout, unit_gev, response, seed, need_labels)
    write_events(output, map(with_split, jets))
