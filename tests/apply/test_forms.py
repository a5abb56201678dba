"""Ordinary files give the same answer as a clean one, in `predict` and in the pipeline."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from apply.samples import (
    COUNTS,
    NUMBERS,
    assert_same,
    branches_of,
    change_hits,
    energies_of,
    events_of,
    predict,
    with_labels,
    write,
    write_clean,
)
from calolab.apply import predictor
from calolab.events.predictions import read_predictions
from calolab.events.table import Events, read_events
from support import STUDIES, converted


def as_doubles(study, events):
    return change_hits(study, events, lambda values: ak.values_astype(values, np.float64))


def reversed_hits(study, events):
    return change_hits(study, events, lambda values: values[:, ::-1])


def each_hit_in_halves(study, events):
    twice = change_hits(study, events, lambda v: ak.concatenate([v, v[:, ::-1]], axis=1))
    return change_hits(study, twice, lambda values: values / 2, energies_of(study))


def padded_with_zeros(study, events):
    def pad(values):
        return ak.to_numpy(ak.fill_none(ak.pad_none(values, 250, clip=True), 0))

    return change_hits(study, events, pad)


def with_more_branches(study, events):
    hits = events[energies_of(study)[0]]
    return events | {"weight": np.full(len(hits), np.nan), "time": hits[:, :2]}


def rows_of(study, events):
    hits = events[energies_of(study)[0]]
    return {name: ak.flatten(ak.broadcast_arrays(events[name], hits)[0]) for name in events}


def form(change=None, name="{}", **options):
    def written(study, events, path):
        content = change(study, events) if change else events
        return write(path, [(name.format(branches_of(study).tree), content)], **options)

    return written


def two_cycles(study, events, path):
    tree, older = branches_of(study).tree, {name: values[:2] for name, values in events.items()}
    return write(path, [(tree, older), (tree, events), ("metadata", {"seed": np.arange(1)})])


FORMS = {
    "an RNTuple": form(kind="mkrntuple"),
    "doubles": form(as_doubles),
    "zlib": form(compression=uproot.ZLIB(9)),
    "lzma": form(compression=uproot.LZMA(1)),
    "lz4": form(compression=uproot.LZ4(1)),
    "zstd": form(compression=uproot.ZSTD(3)),
    "two cycles, beside another tree": two_cycles,
    "another name": form(name="mine"),
    "in a folder": form(name="analysis/{}"),
    "more branches": form(with_more_branches),
    "hits in another order": form(reversed_hits),
    "several hits in a cell": form(each_hit_in_halves),
    "arrays of fixed size": form(padded_with_zeros),
}


def contents(table, rows=None):
    events = Events.concatenate(list(read_events(table)))
    events = events if rows is None else events.take(rows)
    return {"offsets": events.offsets} | events.hits | events.columns


@pytest.fixture(scope="module", params=STUDIES)
def study(request):
    return request.param


@pytest.fixture(scope="module")
def events(study):
    return with_labels(study, events_of(study))


@pytest.fixture(scope="module")
def clean_table(study, events, tmp_path_factory):
    return converted(study, write_clean(study, tmp_path_factory.mktemp("t") / "f.root", events))


def test_rows_are_the_pipelines_own_but_for_empty_events(study, clean_table, model, clean):
    predictor.predict(
        stored := clean_table.with_suffix(".parquet"), model(study), [clean_table], [None], "cpu"
    )
    found, expected, lit = clean(study), read_predictions(stored), np.array(COUNTS) > 0
    assert found["event"].tolist() == NUMBERS.tolist()
    assert found["entry"].tolist() == list(range(len(COUNTS)))
    for name in found.keys() - {"event", "run", "entry", "file"}:
        assert len(set(found[name][lit])) > 1, "or the comparisons in this file would be empty"
        np.testing.assert_allclose(found[name], np.where(lit, expected[name], np.nan), 1e-4, 1e-5)


@pytest.mark.parametrize("name", FORMS)
def test_a_form_changes_nothing(study, name, events, clean_table, model, clean, tmp_path):
    path = FORMS[name](study, events, tmp_path / "my file.root")
    assert_same(predict(study, model(study), path), clean(study))
    assert_same(contents(converted(study, path)), contents(clean_table))


def test_one_row_per_hit(study, events, clean_table, model, clean, tmp_path):
    path, lit = form(rows_of)(study, events, tmp_path / "rows.root"), np.flatnonzero(COUNTS)
    expected = {name: values[lit] for name, values in clean(study).items()}
    assert_same(predict(study, model(study), path), expected, but=("file", "entry"))
    assert_same(contents(converted(study, path)), contents(clean_table, lit))


def test_an_empty_tree_among_several_files(study, events, model, clean, tmp_path):
    types = {name: ak.type(values).content for name, values in events.items()}
    empty = write(tmp_path / "b.root", [(branches_of(study).tree, types)])
    first, last = write_clean(study, tmp_path / "c.root"), write_clean(study, tmp_path / "a.root")
    found = predict(study, model(study), first, empty, last)
    assert_same(found, {name: np.tile(values, 2) for name, values in clean(study).items()})
    assert found["file"].tolist() == [str(first)] * len(COUNTS) + [str(last)] * len(COUNTS)
    assert list(read_events(converted(study, empty))) == []


def test_phi_from_0_to_2_pi(model, clean, tmp_path):
    events = events_of("antineutron")
    turned = events | {"m_phi": (events["m_phi"] + np.pi) % (2 * np.pi)}  # so half pass π
    plain = turned | {"m_phi": events["m_phi"] + ak.where(events["m_phi"] > 0, -np.pi, np.pi)}
    assert ak.min(plain["m_phi"]) < 0 < np.pi < ak.max(turned["m_phi"])
    files = (
        write_clean("antineutron", tmp_path / f"{i}.root", e) for i, e in enumerate([turned, plain])
    )
    assert_same(*(predict("antineutron", model("antineutron"), file) for file in files))


THEIRS = {
    "antineutron": (
        {"m_eng": 1000, "m_phi": 180 / np.pi, "m_the": 180 / np.pi},
        ["layout.hit_energy_unit=MeV", "antineutron.layout.angle_unit=deg"],
    ),
    "herd": (
        {"hit_e": 1e6, "hit_x": 10, "hit_y": 10, "hit_z": 10},
        ["layout.hit_energy_unit=keV", "layout.length_unit=mm"],
    ),
    "jets": ({"track": 1000, "ecal": 1000, "hcal": 1000}, ["unit_gev=1e-3"]),
}


def test_names_and_units_on_the_command_line(study, model, clean, tmp_path):
    (factors, settings), events = THEIRS[study], events_of(study)
    theirs = {f"my_{name}": values * factors.get(name, 1) for name, values in events.items()}
    path = write(tmp_path / "f.root", [("no", theirs), ("other", theirs)])
    words = [word for name in events for word in ("--branch", f"{name}=my_{name}")]
    words += [word for setting in settings for word in ("--set", setting)]
    assert_same(predict(study, model(study), path, "--tree", "no", *words), clean(study))


def test_a_config_and_paths_as_people_type_them(model, clean, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    events = events_of("jets")
    in_mev = change_hits("jets", events, lambda values: 1000 * values, energies_of("jets"))
    for name in ("run [2].root", "run [1].root"):
        write_clean("jets", tmp_path / name, in_mev)
    text = "jets:\n  events: 100_000\n  unit_gev: 1e-3\n"
    (tmp_path / "mine.yaml").write_text(text, "utf-8-sig", newline="\r\n")
    files = ("~/run*.root", "~/run [1].root")
    found = predict("jets", model("jets"), *files, "--configfile", "~/mine.yaml")
    assert_same(found, {name: np.tile(values, 2) for name, values in clean("jets").items()})
    assert [Path(name).stem[-2] for name in found["file"][:: len(COUNTS)]] == ["1", "2"]


def test_labels_are_not_looked_at(study, events, model, clean, tmp_path):
    nonsense = {name: np.full(len(COUNTS), np.nan) for name in events.keys() - events_of(study)}
    path = write_clean(study, tmp_path / "f.root", events | nonsense)
    assert_same(predict(study, model(study), path), clean(study))
