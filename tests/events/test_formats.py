"""Every format gives every study the events that ROOT gives it."""

import json

import awkward as ak
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apply.samples import CONFIG, assert_same, events_of, with_labels, write_clean
from calolab.commands.models import reader_of
from calolab.errors import CalolabError
from calolab.events.table import Events
from support import STUDIES


def padded(events):
    def dense(values):
        return ak.to_numpy(ak.fill_none(ak.pad_none(values, 250, clip=True), 0))

    return {name: dense(v) if v.ndim == 2 else v for name, v in events.items()}


def by_hit(events):
    hits = next(iter(events.values()))
    return {k: ak.flatten(ak.broadcast_arrays(v, hits)[0]).to_numpy() for k, v in events.items()}


def hdf5(path, events, group="/"):
    with h5py.File(path, "w") as file:
        for name, values in events.items():
            if isinstance(values, ak.Array):
                lists = file.create_dataset(f"{group}/{name}", len(values), h5py.vlen_dtype("f4"))
                for row, hits in enumerate(values):
                    lists[row] = hits.to_numpy()
            else:
                file[f"{group}/{name}"] = values.astype(values.dtype.newbyteorder(">"))


def parquet(path, events):
    pq.write_table(pa.table({k: v.tolist() for k, v in events.items()}), path, row_group_size=4)


def npz(path, events):
    with path.open("wb") as file:
        np.savez_compressed(file, **events)


FORMS = {
    "HDF5 lists": hdf5,
    "HDF5 padded": lambda path, events: hdf5(path, padded(events)),
    "HDF5 rows": lambda path, events: hdf5(path, by_hit(events)),
    "Parquet lists": parquet,
    "Parquet rows": lambda path, events: parquet(path, by_hit(events)),
    "Parquet from awkward": lambda path, events: ak.to_parquet(ak.Array(events), path),
    "npz padded": lambda path, events: npz(path, padded(events)),
    "npz rows": lambda path, events: npz(path, by_hit(events)),
}


def table_of(study, path, **layout):
    reader = reader_of(CONFIG.study(study))
    reader = reader.model_copy(update={"layout": reader.layout.model_copy(update=layout)})
    events = Events.concatenate(list(reader.table_of(path, CONFIG.jets.splits, seed=1)))
    lit = events.take(np.flatnonzero(events.counts))  # an empty event has no row of hits
    return {"offsets": lit.offsets} | lit.hits | lit.columns


@pytest.fixture(scope="module", params=STUDIES)
def sample(request, tmp_path_factory):
    study, events = request.param, with_labels(request.param, events_of(request.param))
    path = write_clean(study, tmp_path_factory.mktemp("root") / "f.root", events)
    return study, events, table_of(study, path)


@pytest.mark.parametrize("form", FORMS)
def test_a_form_changes_nothing(sample, form, tmp_path):
    study, events, expected = sample
    FORMS[form](path := tmp_path / "my events.dat", events)
    assert_same(table_of(study, path), expected)


def test_records_in_json_and_a_group_in_hdf5(sample, tmp_path):
    study, events, expected = sample
    (tmp_path / "f.json").write_text(json.dumps(ak.Array(events).tolist()), "utf-8-sig")
    assert_same(table_of(study, tmp_path / "f.json"), expected)
    hdf5(tmp_path / "f.h5", events, "calo")
    assert_same(table_of(study, tmp_path / "f.h5", tree="calo"), expected)
    assert_same(table_of(study, tmp_path / "f.h5"), expected)
    with h5py.File(tmp_path / "f.h5", "a") as file:
        file["other"] = np.zeros(3)
    with pytest.raises(CalolabError, match=r"f\.h5: .*set layout.tree to one of: /, calo"):
        table_of(study, tmp_path / "f.h5", tree="calp")
    paths = {name: f"calo/{name}" for name in events}
    assert_same(table_of(study, tmp_path / "f.h5", branches=paths), expected)
    (tmp_path / "g.json").write_text(json.dumps({"mine": ak.Array(events).tolist(), "runs": [1]}))
    assert_same(table_of(study, tmp_path / "g.json", tree="mine"), expected)
    assert_same(table_of(study, tmp_path / "f.json", tree="for_root_files"), expected)


@pytest.mark.parametrize(
    ("write", "change", "message"),
    [
        (npz, lambda v: v[1:], "unequal numbers of events: hit_x 6, hit_y 6, hit_z 6, hit_e 5"),
        (npz, lambda v: v.astype(object), "its hit_e is no array of numbers"),
        (
            parquet,
            lambda v: ak.mask(v, np.arange(6) > 0),
            "its hit_e has a null in place of a list",
        ),
        (parquet, lambda v: ak.mask(v, v < v.max()), "entry .: hit_e is nan"),
    ],
)
def test_a_fault_is_named_with_its_file(write, change, message, tmp_path):
    events = padded(with_labels("herd", events_of("herd")))
    write(tmp_path / "bad", events | {"hit_e": change(events["hit_e"])})
    with pytest.raises(CalolabError, match=f"bad.*{message}"):
        table_of("herd", tmp_path / "bad")
