"""A made-up calorimeter of 10 layers of 7 × 7 cells, and the forms in which people store one."""

import awkward as ak
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from calolab.config import load_config
from calolab.events.table import Events
from calolab.pipeline.plan import Plan
from calolab.studies.custom.inputs.reader import Reader

SHAPE, PITCH_MM, PDG = (10, 7, 7), 20.0, np.array([11, 13, 211])
NAMES = np.array(["electron", "muon", "pion"])
CENTRES = PITCH_MM * np.indices(SHAPE).reshape(3, -1).T
LISTS = {"energy": "e", "position": ["x", "y", "z"]}
TARGETS = {
    "particle": {"class": "pdg"},
    "energy": {"number": "e_true"},
    "direction": {"direction": ["px", "py", "pz"]},
}


def showers(count, seed=0):
    """The cells' energies in MeV, and the truth. Showers run along x, the first axis."""
    rng = np.random.default_rng(seed)
    kind, gev = rng.integers(3, size=count), np.exp(rng.uniform(0, 2.5, count))
    slopes = np.column_stack([np.ones(count), rng.uniform(-0.2, 0.2, (count, 2))])
    cells = np.zeros((count, *SHAPE), np.float32)
    for event, own in enumerate(kind):
        spots = int(60 * gev[event])
        depth = (rng.gamma(3, 1, spots), rng.uniform(0, 10, spots), rng.gamma(2, 2.5, spots))[own]
        place = depth[:, None] * slopes[event] + [0, *rng.uniform(3, 4, 2)]
        place += rng.normal(0, (0.4, 0.15, 0.9)[own], (spots, 3))
        mev = rng.gamma(8, 2, spots) * (1, 0.8, 0.6)[own]
        cells[event] = np.histogramdd(place, [np.arange(n + 1) for n in SHAPE], weights=mev)[0]
    momentum = gev[:, None] * slopes / np.linalg.norm(slopes, axis=1, keepdims=True)
    truth = {
        "pdg": PDG[kind],
        "e_true": gev,
        **dict(zip(("px", "py", "pz"), momentum.T, strict=True)),
    }
    return cells.reshape(count, -1), truth | {"id": np.arange(count)}


def as_rows(cells):
    event, cell = np.nonzero(cells)
    return {"id": event, "cell": cell, "e": cells[event, cell]} | dict(
        zip("xyz", CENTRES[cell].T, strict=True)
    )


def as_lists(cells):
    counts = np.count_nonzero(cells, axis=1)
    return {k: ak.unflatten(v, counts) for k, v in as_rows(cells).items() if k != "id"}


def _padded(values):
    return ak.to_numpy(ak.fill_none(ak.pad_none(values, ak.max(ak.num(values))), 0))


def _texts(values):
    return isinstance(values, np.ndarray) and values.dtype.kind == "U"


def write(path, **tables):
    """In the format of the suffix; `.rntuple` is ROOT too. Parquet and npz hold one table."""
    if path.suffix in (".root", ".rntuple"):
        with uproot.recreate(path) as file:
            for name, table in tables.items():
                make = file.mktree if path.suffix == ".root" else file.mkrntuple
                make(name, {k: ak.Array(v.tolist() if _texts(v) else v) for k, v in table.items()})
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            for name, table in tables.items():
                for key, values in table.items():
                    values = _padded(values) if isinstance(values, ak.Array) else values
                    file[f"{name}/{key}"] = values.astype("S") if _texts(values) else values
    else:
        flat = {key: values for table in tables.values() for key, values in table.items()}
        if path.suffix == ".npz":
            np.savez(
                path, **{k: _padded(v) if isinstance(v, ak.Array) else v for k, v in flat.items()}
            )
        else:
            pq.write_table(pa.table({key: values.tolist() for key, values in flat.items()}), path)
    return path


def prepared(**custom):
    """The study after its survey. That writes under `work/`, in the current folder."""
    study = load_config({"custom": {"targets": TARGETS} | custom}).study("custom")
    study.prepare(Plan())
    return study


def events_of(study, path, select=(), **given):
    reader = Reader(**study.reading(None), given=given, select=dict(select))
    return Events.concatenate(list(reader.table_of(path, study.settings.splits, seed=1)))
