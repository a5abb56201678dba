"""From a simulated or a user's file to the event table.

Hits are `ieta`, `iphi` and the three channels in GeV. Columns are `event`, `collision` (jets that
share it share a split), `split`, the label `y`, and `pt` and `m0` where the file has them.
"""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import check_readable, refuse
from calolab.events.root import Branches, read_root
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, write_events
from calolab.jets import grid
from calolab.jets.energyflow import read_energyflow
from calolab.jets.ml4sci import read_hdf5, read_parquet
from calolab.jets.settings import HIT_BRANCHES, JET_BRANCHES, Response
from calolab.jets.units import FormatError, in_unit
from calolab.progress import Progress, announce
from calolab.settings import Layout, Splits

BRANCHES = Branches("jets", HIT_BRANCHES, optional=JET_BRANCHES)
BLOCK_JETS = 512
PLACE = ("ieta", "iphi")
DAMAGE = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


def _root_blocks(path: Path, layout: Layout, unit_gev: float) -> Iterator[Events]:
    for chunk in read_root(path, BRANCHES, layout):
        for name in PLACE:
            index = chunk.hits[name]
            off_grid = (index < 0) | (index >= grid.SIDE) | (index % 1 != 0)
            refuse(path, chunk, True, off_grid, index, f"{name} is {{}}, not a pixel from 0 to 124")
        for start in range(0, len(chunk), BLOCK_JETS):
            block = chunk.take(np.arange(start, min(start + BLOCK_JETS, len(chunk))))
            block.hits.update({name: block.hits[name] * unit_gev for name in grid.CHANNELS})
            yield block


def _blocks(
    path: Path, layout: Layout, unit_gev: float | None, response: Response | None, seed: int
) -> Iterator[Events]:
    """The content decides the format: these files go by many suffixes."""
    try:
        with path.open("rb") as file:
            magic = file.read(4)
        if magic == b"root":
            yield from in_unit(partial(_root_blocks, path, layout), unit_gev, 1.0)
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


def _positive_hits(raw: Events) -> Events:
    gev = grid.energies_of(raw)
    hit, channel = np.nonzero(gev > 0)
    row, column = (raw.hits[name][hit].astype(np.int64) for name in PLACE)
    return grid.hits_of_entries(len(raw), raw.owner[hit], channel, row, column, gev[hit, channel])


def _standardise(path: Path, raw: Events, start: int, need_labels: bool) -> Events:
    given, entry = raw.columns, start + np.arange(len(raw))
    raw = replace(raw, columns={"entry": entry})
    check_readable(path, raw)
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

    events = _positive_hits(raw)
    # Pixels alone, since the layouts' units round one jet's energies differently.
    pixels = replace(events, hits={name: events.hits[name] for name in PLACE})
    collision = given["collision"] if "collision" in given else identity_of_hits(pixels)
    columns: dict[str, Array] = {
        "event": given.get("event", entry).astype(np.int64),
        "collision": collision.astype(np.int64),
        "y": np.nan_to_num(y, nan=grid.UNLABELLED).astype(np.int8),
    }
    columns |= {name: given.get(name, absent).astype(np.float32) for name in ("pt", "m0")}
    return replace(events, columns=columns)


def read_file(
    path: Path,
    layout: Layout,
    unit_gev: float | None,
    response: Response | None,
    seed: int,
    need_labels: bool = False,
) -> Iterator[Events]:
    """Every jet of the file, in order. `response` and `seed` turn particles into images."""
    progress, done, negative = Progress(None, "jets"), 0, 0
    for raw in _blocks(path, layout, unit_gev, response, seed):
        yield _standardise(path, raw, done, need_labels)
        done += len(raw)
        negative += int((grid.energies_of(raw) < 0).sum())
        progress.update(done)
    print(f"{path}: {done:,} jets read, none dropped")
    if negative:
        announce(f"{path}: {negative:,} negative pixel values were read as zero")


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
