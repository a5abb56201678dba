"""Forms that people really save give the clean answer, or a message that names the cause."""

import json

import awkward as ak
import h5py
import hdf5plugin
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

from apply.samples import assert_same, command, events_of, predict, with_labels, write
from calolab.errors import CalolabError
from calolab.events.table import Events, read_events
from calolab.studies.jets.detector.grid import images_of
from support import converted, make_events, read_csv

Y = np.array([1, 0, 0, 1, 1])


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def images():
    """(5, 3, 125, 125) in GeV."""
    jets = events_of("jets", [120, 60, 200, 80, 90], range(5))
    hits = {name: values.tolist() for name, values in jets.items() if name != "event"}
    places = {name: [np.int16(own) for own in hits[name]] for name in ("ieta", "iphi")}
    return images_of(make_events(hits | places))


def hdf5(path, images, y=Y, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("X_jets", data=np.moveaxis(images, 1, -1) / 100, **options)
        file["y"] = y
    return path


def table(study, path, **reading):
    return Events.concatenate(list(read_events(converted(study, path, **reading))))


def test_blosc_tensors_and_one_hot_labels_give_the_clean_scores(images, model, tmp_path):
    clean = predict("jets", model("jets"), hdf5(tmp_path / "clean.h5", images))
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray(images)
    pq.write_table(pa.table({"X_jets": tensor, "y": Y}), tmp_path / "tensor.parquet")
    hdf5(tmp_path / "blosc.h5", images, **hdf5plugin.Blosc())
    hdf5(tmp_path / "one_hot.h5", images, np.eye(2)[Y])
    for name in ("tensor.parquet", "blosc.h5", "one_hot.h5"):
        assert_same(predict("jets", model("jets"), name), clean)


def test_a_label_can_be_a_column_or_have_another_name(images, tmp_path):
    one_hot = hdf5(tmp_path / "f.h5", images, np.eye(2)[Y])
    with pytest.raises(CalolabError, match=r"which of them is the label\? .*y='y\[0\]' or"):
        table("jets", one_hot)
    assert (table("jets", one_hot, layout={"branches": {"y": "y[1]"}}).columns["y"] == Y).all()
    with h5py.File(hdf5(tmp_path / "g.h5", images, 1 - Y), "a") as file:
        file["is_quark"] = Y
    mapped = table("jets", tmp_path / "g.h5", layout={"branches": {"y": "is_quark"}})
    assert (mapped.columns["y"] == Y).all()


def test_a_lost_source_or_link_is_named(images, model, tmp_path):
    whole = h5py.VirtualLayout((10, 125, 125, 3), "f4")
    for part in (1, 2):
        source = h5py.VirtualSource(f"part_{part}.h5", "X_jets", (5, 125, 125, 3))
        whole[5 * part - 5 : 5 * part] = source
        hdf5(tmp_path / f"part_{part}.h5", images)
    with h5py.File("virtual.h5", "w") as virtual, h5py.File("link.h5", "w") as link:
        virtual.create_virtual_dataset("X_jets", whole)
        link["X_jets"] = h5py.ExternalLink("part_2.h5", "X_jets")
    for name, jets in (("virtual.h5", 10), ("link.h5", 5)):
        assert np.isfinite(predict("jets", model("jets"), name)["score"]).sum() == jets
    (tmp_path / "part_2.h5").unlink()
    for name in ("virtual.h5", "link.h5"):
        with pytest.raises(SystemExit, match=rf"{name}: .* part_2\.h5, which is not there"):
            predict("jets", model("jets"), name)


@pytest.mark.parametrize(
    ("particle", "message"),
    [
        ([90, 0.1, 2, 0], "every PDG id in its X is 0"),
        ([0.04, 0.05, 0.3, 1], "not pT in GeV, rapidity, φ in radians, PDG id, in that order"),
    ],
)
def test_particles_need_their_ids_and_their_order(particle, message, model):
    np.savez("f.npz", X=np.tile(particle, (3, 4, 1)))
    with pytest.raises(SystemExit, match=message):
        predict("jets", model("jets"), "f.npz")


@pytest.fixture
def showers():
    labels = {"pdg": np.array([11, 2212, 11, -11, 2212, 11]), "energy": 50.0 + np.arange(6)}
    return events_of("herd"), labels


def test_labels_as_lists_or_in_another_tree(showers, tmp_path):
    (hits, labels), order = showers, [3, 1, 0, 5, 2, 4]
    clean = table("herd", write(tmp_path / "clean.root", [("events", hits | labels)]))
    lists = {name: ak.unflatten(values, 1) for name, values in labels.items()}
    truth = {name: values[order] for name, values in (labels | {"event": hits["event"]}).items()}
    for trees in ([("events", hits | lists)], [("events", hits), ("generated", truth)]):
        assert_same(table("herd", write(tmp_path / "f.root", trees)).columns, clean.columns)
    for change, message in (([0, 1, 2], "no labels for event"), ([0, 0], "event repeats in truth")):
        trees = [("events", hits), ("truth", {k: v[change] for k, v in truth.items()})]
        with pytest.raises(CalolabError, match=rf"f\.root: .*{message}"):
            table("herd", write(tmp_path / "f.root", trees))


def test_events_are_selected_by_values_or_by_a_range(showers, tmp_path):
    hits, labels = showers
    labels["pdg"][2] = 22
    source = write(tmp_path / "f.root", [("events", hits | labels)])
    with pytest.raises(CalolabError, match=r"pdg is 22.*herd.select.pdg=\[11,-11,2212\]"):
        table("herd", source)
    select = {"pdg": [11, -11, 2212], "energy": {"low": 51, "high": 54}}
    assert table("herd", source, select=select).columns["true_energy"].tolist() == [51, 53, 54]
    with pytest.raises(CalolabError, match="no label pgd to select by"):
        table("herd", source, select={"pgd": 11})


def test_a_file_with_no_tree_is_a_notice_among_others_and_refused_alone(model, capsys, tmp_path):
    with uproot.recreate("none.root") as file:
        file["note"] = "this thread got no events"
    write(tmp_path / "f.root", [("events", with_labels("herd", events_of("herd")))])
    assert len(predict("herd", model("herd"), "none.root", "f.root")["score"]) == 6
    assert "none.root: it holds no tree" in capsys.readouterr().err
    with pytest.raises(SystemExit, match=r"none\.root: it holds no tree"):
        predict("herd", model("herd"), "none.root")


def test_the_authors_json_keeps_its_run_and_event_numbers(model, tmp_path):
    image = {"id": 0, "runid": 9947, "evtid": 123_456, "m_eng": [0.2], "xyxy": [[0, 240, 8, 248]]}
    (tmp_path / "f.json").write_text(json.dumps({"categories": [], "images": [image]}))
    command("predict", "antineutron", "f.json", "-o", "out.csv", "--model", model("antineutron"))
    assert [(row["run"], row["event"]) for row in read_csv("out.csv")] == [("9947", "123456")]


def test_a_cut_event_table_is_named(showers, tmp_path):
    path = converted("herd", write(tmp_path / "f.root", [("events", showers[0] | showers[1])]))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(CalolabError, match=r"f\.arrow is damaged"):
        list(read_events(path))


def test_a_message_lists_few_of_thousands_of_branches(model, tmp_path):
    write(tmp_path / "f.root", [("events", {f"cell_{i}": np.ones(1) for i in range(300)})])
    with pytest.raises(SystemExit, match="and 288 more") as stop:
        predict("herd", model("herd"), "f.root")
    assert len(stop.value.code) < 300
