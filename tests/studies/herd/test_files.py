"""Users' files: other names, units and origins, and faults."""

import re

import awkward as ak
import numpy as np
import pytest

import support
from calolab.errors import CalolabError
from calolab.events.subset import write_subset
from calolab.events.table import EventTable, write_events
from studies.herd.toys import branches, showers, write_root

EVENTS = showers(0, [40, 0, 1, 60] * 5)


def converted(tmp_path, content, band=None, **layout):
    source, table = write_root(tmp_path / "mine.root", content), tmp_path / f"{band}.arrow"
    support.converted("herd", source, table, layout=layout, band=band)
    return EventTable([table]).chunks[0]


def test_other_names_units_origin_and_split_hits_give_the_same_events(tmp_path):
    ours = branches(EVENTS)
    twice = {k: ak.concatenate([v, v[:, ::-1]], axis=1) for k, v in ours.items() if "hit" in k}
    theirs = {
        "X": 10 * twice["hit_x"] + 7,
        "hit_y": 10 * twice["hit_y"] - 3,  # anywhere inside the cube will do
        "hit_z": 10 * twice["hit_z"] - 366,
        "edep": 500 * twice["hit_e"],
        "energy": ours["energy"] / 1000,
        "pdg": ours["pdg"],
    }
    found = converted(
        tmp_path,
        theirs,
        branches={"hit_x": "X", "hit_e": "edep"},
        length_unit="mm",
        hit_energy_unit="MeV",
        energy_unit="TeV",
        origin=(7, 0, -366),
    )
    np.testing.assert_array_equal(found.offsets, EVENTS.offsets)
    np.testing.assert_array_equal(found.hits["cell"], EVENTS.hits["cell"])
    np.testing.assert_allclose(found.hits["energy"], EVENTS.hits["energy"], rtol=1e-6)
    for name in ("electron", "true_energy", "deposit"):
        np.testing.assert_allclose(found.columns[name], EVENTS.columns[name], rtol=1e-6)


def test_every_event_lands_in_one_band(tmp_path):
    content = branches(EVENTS) | {"energy": np.resize([99.9, 100, 5000, 20], len(EVENTS))}
    low, high = (converted(tmp_path, content, band).columns["event"] for band in ("low", "high"))
    assert set(low % 4) == {0, 3}
    assert sorted([*low, *high]) == list(range(len(EVENTS)))


@pytest.mark.parametrize(
    ("names", "factor", "message"),
    [
        ("hit_x hit_y hit_z", 10, "in no cube.*length_unit"),
        ("hit_x hit_y hit_z", 0.01, "central cube.*length_unit"),
        ("hit_e", 1000, "hit_energy_unit"),
        ("hit_e", 0.001, "only .* GeV; check layout.hit_energy_unit"),
        ("hit_x", -0.9, "in no cube.*origin"),
        ("hit_e", -1, "negative"),
        ("energy", 1000, "above 10 TeV.*energy_unit"),
        ("energy", 0.001, "far more than the particle had"),
        ("energy", 0, "positive"),
        ("pdg", 2, "pdg is 22"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, names, factor, message):
    content = branches(EVENTS)
    content |= {name: factor * content[name] for name in names.split()}
    with pytest.raises(CalolabError, match=rf"mine\.root, entry \d+: .*{message}"):
        converted(tmp_path, content)


def test_a_band_that_cannot_be_learnt_is_named(tmp_path):
    content = branches(showers(0, [30] * 100))
    content["energy"][::10] = 500
    write_root(tmp_path / "own.root", content)
    done = support.calolab(tmp_path, "run", "herd", "--set", "herd.files=own.root", check=False)
    assert re.search(
        r"sample high has no proton events among its 10; .*herd.bands=\[low\]", done.stdout
    )
    assert not list(tmp_path.glob("work/herd/train/*/model.safetensors"))


def test_a_subset_mixes_files_and_keeps_splits(tmp_path):
    files = [tmp_path / "electrons", tmp_path / "protons"]
    for first, file in enumerate(files):
        write_events(file, [EVENTS.take(np.arange(first, 20, 2))])
    write_subset(tmp_path / "subset", files, [(None, 10)], seed=1)
    subset = EventTable([tmp_path / "subset"])
    assert len(set(subset.column("event"))) == 10
    assert set(subset.column("electron")) == {0, 1}
    assert (subset.column("split") == EVENTS.columns["split"][subset.column("event")]).all()
