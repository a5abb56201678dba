"""One sample gives the models the same numbers in each form and format, and in any units."""

from functools import cache
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

from calolab.errors import CalolabError
from calolab.studies.custom.features.table import features
from calolab.studies.custom.settings import code_of
from studies.custom import toys
from studies.custom.toys import CENTRES, LISTS, SHAPE, TARGETS, events_of, prepared, write

CELLS, TRUTH = toys.showers(240)
ROWS, JAGGED = toys.as_rows(CELLS), toys.as_lists(CELLS)
EVERY = (".root", ".rntuple", ".h5", ".parquet", ".npz")
IDS = 1000 + 7 * np.random.default_rng(0).permutation(len(CENTRES))
PLACES = np.column_stack([ROWS[axis] for axis in "xyz"])
SHUFFLED = {name: values[::-1] for name, values in TRUTH.items()}
THETA = np.arccos(TRUTH["pz"] / TRUTH["e_true"])
PHI = np.arctan2(TRUTH["py"], TRUTH["px"])
WITH_SECONDARIES = {
    name: ak.Array([[value] + [0] * (event % 3) for event, value in enumerate(values.tolist())])
    for name, values in TRUTH.items()
    if name != "id"
}


def form(config, suffixes=EVERY, **tables):
    return config, suffixes, tables


FORMS = {
    "lists": form({"hits": LISTS}, events=JAGGED | TRUTH),
    "other units and origin": form(
        {"hits": LISTS},
        [".root"],
        events=TRUTH | {"e": JAGGED["e"] / 1000} | {k: JAGGED[k] / 10 - 345 for k in "xyz"},
    ),
    "rows with their truth": form(
        {"hits": LISTS}, rows=ROWS | {name: values[ROWS["id"]] for name, values in TRUTH.items()}
    ),
    "rows, and truth in a second table": form(
        {"hits": {"energy": "e", "position": "pos"}},
        [".root", ".rntuple", ".h5"],
        steps={"id": ROWS["id"], "e": ROWS["e"], "pos": PLACES, "pdg": ROWS["cell"]},
        truth=SHUFFLED,
    ),
    "rows, and truth by its row": form(
        {"hits": LISTS}, [".npz"], rows=ROWS | {k: v for k, v in TRUTH.items() if k != "id"}
    ),
    "a place for every cell": form(
        {"hits": {"energy": "showers", "shape": SHAPE}},
        events=TRUTH | {"showers": CELLS, "e_true": TRUTH["e_true"][:, None]},
    ),
    "an array in the calorimeter's shape": form(
        {"hits": {"energy": "showers"}},
        [".h5", ".npz"],
        events=TRUTH | {"showers": CELLS.reshape(-1, *SHAPE)},
    ),
    "a branch for each cell": form(
        {"hits": {"energy": "cell_*", "shape": SHAPE}},
        [".root", ".parquet", ".npz"],
        events=TRUTH | {f"cell_{index}": own for index, own in enumerate(CELLS.T)},
    ),
    "cell numbers and a shape": form(
        {"hits": {"energy": "e", "cell": "cell", "shape": SHAPE}}, events=JAGGED | TRUTH
    ),
    "channels and a map": form(
        {"hits": {"energy": "e", "cell": "channel", "map": "cells.csv"}},
        [".root", ".h5"],
        rows={"id": ROWS["id"], "e": ROWS["e"], "channel": IDS[ROWS["cell"]]},
        truth=TRUTH,
    ),
    "truth as lists, and a number as a length": form(
        {"hits": LISTS, "targets": TARGETS | {"energy": {"number": ["px", "py", "pz"]}}},
        [".root", ".parquet"],
        events=JAGGED | TRUTH | WITH_SECONDARIES,
    ),
    "names, and angles in degrees": form(
        {"hits": LISTS, "targets": TARGETS | {"direction": {"direction": ["theta", "phi"]}}},
        events=JAGGED
        | TRUTH
        | {"pdg": toys.NAMES[np.searchsorted(toys.PDG, TRUTH["pdg"])]}
        | {"theta": np.degrees(THETA), "phi": np.degrees(PHI)},
    ),
}


def seen(name, suffix):
    config, _, tables = FORMS[name]
    lines = (f"{cell}, {x}, {y}, {z}\r\n" for cell, (x, y, z) in zip(IDS, CENTRES, strict=True))
    Path("cells.csv").write_text("channel,x,y,z\r\n" + "".join(lines), "utf-8-sig")
    path = write(Path("sample").with_suffix(suffix), **tables)
    study = prepared(files=str(path), event="id", **config)
    events = events_of(study, path)
    return events.columns, features(events, **study.feature_options())


plain_form = cache(lambda: seen("lists", ".root"))


@pytest.mark.parametrize(
    ("name", "suffix"), [(name, suffix) for name, own in FORMS.items() for suffix in own[1]]
)
def test_a_form_changes_no_label_split_or_feature(name, suffix, here):
    (columns, found), (expected_columns, expected) = seen(name, suffix), plain_form()
    assert toys.PDG[columns["true_particle"]].tolist() == TRUTH["pdg"].tolist()
    assert columns["true_energy"] == pytest.approx(TRUTH["e_true"])
    assert columns["true_direction_y"] == pytest.approx(TRUTH["py"] / TRUTH["e_true"], abs=1e-7)
    assert columns["split"].tolist() == expected_columns["split"].tolist()
    assert found.keys() == expected.keys()
    for feature, values in expected.items():
        np.testing.assert_allclose(found[feature], values, atol=0.01, err_msg=feature)


@pytest.mark.parametrize("suffix", [".root", ".h5"])
def test_sub_detectors_may_differ_in_form_and_are_told_apart(suffix, here):
    front, back = CELLS[:, :147], CELLS * (np.arange(490) >= 147)
    lists = toys.as_lists(back)
    path = write(here / f"f{suffix}", events=TRUTH | lists | {"ecal": front, "t": lists["e"] * 2})
    hits = [{"energy": "ecal", "shape": [3, 7, 7]}, LISTS | {"extras": ["t"]}]
    events = events_of(prepared(files=path.name, hits=hits), path)
    for detector, cells in enumerate((front, back)):
        own = events.hits["energy"] * (events.hits["detector"] == detector)
        assert events.sum(own) == pytest.approx(cells.sum(axis=1), rel=1e-5)
    assert events.sum(events.hits["extra0"]) == pytest.approx(2 * back.sum(axis=1), rel=1e-5)


def test_cells_with_no_position_each_get_a_row_of_the_embedding(here):
    channels = ak.unflatten(IDS[ROWS["cell"]], ak.num(JAGGED["e"]))
    path = write(here / "f.root", events=TRUTH | {"adc": JAGGED["e"], "channel": channels})
    study = prepared(files=path.name, hits={"energy": "adc", "cell": "channel"})
    rows = events_of(study, path).hits["cell"]
    assert rows.tolist() == (1 + np.unique(IDS[ROWS["cell"]], return_inverse=True)[1]).tolist()
    assert study.survey.scales.embedded == rows.max()


def test_the_truth_may_be_in_the_files_names_alone(here):
    for pdg in toys.PDG:
        write(here / f"{pdg}_a.npz", events={"showers": CELLS[TRUTH["pdg"] == pdg]})
    files = [
        {"path": f"{n}_*.npz", "labels": {"kind": name}}
        for n, name in zip(toys.PDG, toys.NAMES, strict=True)
    ]
    study = prepared(files=files, hits={"energy": "showers"}, targets={"what": {"class": "kind"}})
    assert study.targets[0].names == ("electron", "muon", "pion")
    assert set(events_of(study, here / "13_a.npz", kind="muon").columns["true_what"]) == {1}


def test_what_is_left_out_is_counted(here, capsys):
    rows = {name: values[ROWS["id"] >= 5] for name, values in ROWS.items()}
    rows["e"] = np.where(np.arange(len(rows["e"])) < 3, -1, rows["e"])
    path = write(here / "f.root", rows=rows, truth=TRUTH)
    assert len(events_of(prepared(files=path.name, hits=LISTS, event="id"), path)) == 235
    said = capsys.readouterr().out
    assert "5 events with no row of hits are left out" in said
    assert "3 hits of negative energy are left out" in said


@pytest.mark.parametrize(
    "hits", [JAGGED | {"EventID": TRUTH["id"]}, ROWS | {"EventID": ROWS["id"]}]
)
def test_truth_in_another_order_is_matched_by_numbers_that_the_config_need_not_name(hits, here):
    truth = {"eventID" if name == "id" else name: values for name, values in SHUFFLED.items()}
    path = write(here / "f.root", hits=hits, truth=truth)
    study = prepared(files=path.name, hits=LISTS, event=["EventID"] * ("id" in hits))
    assert events_of(study, path).columns["true_energy"] == pytest.approx(TRUTH["e_true"])


def test_one_hot_classes_and_a_selection_by_name_that_leaves_out_bad_truth(here):
    kind = np.searchsorted(toys.PDG, TRUTH["pdg"])
    truth = {"y": np.eye(3)[kind], "e_true": np.where(TRUTH["id"] < 9, np.nan, TRUTH["e_true"])}
    truth["state"] = np.where(TRUTH["id"] < 9, "bad", "good")
    path = write(here / "f.h5", events=truth | {"showers": CELLS})
    targets = {"kind": {"class": "y"}, "energy": {"number": "e_true"}}
    config = {"files": path.name, "hits": {"energy": "showers"}, "targets": targets}
    events = events_of(
        prepared(**config, select={"state": ["good"]}), path, {"state": [code_of("good")]}
    )
    assert events.columns["true_kind"].tolist() == kind[9:].tolist()
    with pytest.raises(CalolabError, match="entry 0: the truth of energy is nan"):
        prepared(**config)


def test_a_counter_cuts_its_own_sub_detector_alone(here):
    few = {f"{name}2": JAGGED[name][:, :2] for name in "exyz"} | {"n_hit": np.ones(240, int)}
    path = write(here / "f.h5", events=JAGGED | TRUTH | few)
    hits = [LISTS, {"energy": "e2", "position": ["x2", "y2", "z2"], "count": "n_hit"}]
    events = events_of(prepared(files=path.name, hits=hits), path)
    assert events.counts.tolist() == (np.count_nonzero(CELLS, axis=1) + 1).tolist()
