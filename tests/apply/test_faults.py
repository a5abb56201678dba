"""Bad input gets one line with the file and the cause, and leaves every file as it was."""

import json
import re

import awkward as ak
import numpy as np
import pytest
import safetensors.numpy

from apply.samples import (
    EARLIER,
    branches_of,
    change_hits,
    command,
    energies_of,
    events_of,
    predict,
    untrained,
    write,
    write_clean,
)
from calolab.events.formats import branches
from support import STUDIES


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refused(tmp_path):
    def check(message, *words):
        before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
        with pytest.raises(SystemExit) as stop:
            command(*words)
        assert re.fullmatch(f"calolab: .*{message}.*", stop.value.code), stop.value.code
        assert {p: p.read_bytes() for p in tmp_path.iterdir() if p.is_file()} == before

    return check


def scaled(factor, *names):
    def written(study, path):
        events = events_of(study)
        changed = change_hits(study, events, lambda v: v * factor, names or energies_of(study))
        write_clean(study, path, changed)

    return written


def edited(change):
    """Of the first energy branch."""
    return lambda study, path: write_clean(
        study, path, change_hits(study, events_of(study), change, energies_of(study)[:1])
    )


def renamed(study, path):
    name = energies_of(study)[0]
    write_clean(study, path, {"edep" if k == name else k: v for k, v in events_of(study).items()})


def two_trees(study, path):
    write(path, [("a", events_of(study)), ("b", events_of(study))])


def cut_short(study, path):
    path.write_bytes(write_clean(study, path).read_bytes()[:900])


def too_long(study, path):
    events = change_hits(study, events_of(study), lambda v: v[:1, np.zeros(100_001, int)])
    write_clean(study, path, {name: values[:1] for name, values in events.items()})


ANY_STUDY = {
    r"has no branch \w+; map .* It has: .*edep": renamed,
    "set layout.tree to one of: a, b": two_trees,
    "cut short": cut_short,
    "entry 0: .* is nan": edited(lambda values: values * np.nan),
    r"entry 0: .* has \d+ values, but .* has \d+": edited(lambda values: values[:, 1:]),
    "100001 hits; the limit is 100,000": too_long,
}
FAULTS = [(study, *fault) for study in STUDIES for fault in ANY_STUDY.items()] + [
    ("antineutron", "GeV, not MeV: check layout.hit_energy_unit", scaled(1000)),
    ("antineutron", "below the noise; check layout.hit_energy_unit", scaled(0.001)),
    ("antineutron", "must be radians.*layout.angle_unit", scaled(180 / np.pi, "m_phi", "m_the")),
    ("antineutron", "no crystal lies at m_the", scaled(0.1, "m_the")),
    ("herd", "check layout.hit_energy_unit", scaled(1000)),
    ("herd", "in no cube; check layout.length_unit", scaled(10, "hit_x", "hit_y", "hit_z")),
    ("herd", "in no cube; .*layout.origin", scaled(1.1, "hit_z")),
    ("jets", "state the file's unit as jets.unit_gev", scaled(1000)),
    ("jets", "not a pixel from 0 to 124", scaled(0.0174, "ieta")),
]


@pytest.mark.parametrize(("study", "message", "fault"), FAULTS)
def test_a_fault_in_the_last_file_keeps_the_old_output(
    study, message, fault, model, refused, tmp_path
):
    write_clean(study, tmp_path / "good.root")
    fault(study, tmp_path / "bad.root")
    (tmp_path / "out.csv").write_text(EARLIER)
    words = ("good.root", "bad.root", "-o", "out.csv", "--model", model(study))
    refused(rf"bad\.root.*{message}", "predict", study, *words)


def test_mev_is_noticed_in_a_file_with_no_threshold(model, refused, tmp_path):
    """Most of its hits are tiny in any unit."""
    events = events_of("herd")
    mev = ak.where(ak.local_index(events["hit_e"]) % 4, 0.3, 4000 * events["hit_e"])
    write_clean("herd", tmp_path / "f.root", events | {"hit_e": mev})
    words = ("f.root", "-o", "out.csv", "--model", model("herd"))
    refused("f.root.*hit_energy_unit", "predict", "herd", *words)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.root"])
def test_a_late_fault_leaves_no_partial_output(output, model, refused, tmp_path, monkeypatch):
    monkeypatch.setattr(branches, "ENTRIES_PER_CHUNK", 2)
    edited(lambda values: values * np.array([1, 1, 1, 1, 1, -1]))("herd", tmp_path / "f.root")
    words = ("f.root", "-o", output, "--model", model("herd"))
    refused("f.root, entry 5: .*negative", "predict", "herd", *words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("jet f.root -o out.csv", "no study jet; the nearest is jets"),
        ("jets f.root nothing*.root -o out.csv", r"nothing\*.root: No such file"),
        ("jets . -o out.csv", "Is a directory"),
        ("jets f.root -o out.txt", "out.txt: the output must be a file ending in .csv or"),
        ("jets f.root -o ./f.root", "f.root is also an input"),
        ("jets f.root -o link.root", "link.root is also an input"),
        ("jets -o other.root f.root", "other.root exists, and calolab did not write it"),
        ("jets f.root -o f.root/out.csv", "cannot write f.root/out.csv"),
        ("jets f.root -o out.csv --branch ecl=E", "no branch ecl to map; the nearest is ecal"),
        ("jets f.root -o out.csv --branch ecal", "expected OURS=YOURS"),
        ("jets f.root -o out.csv --set unit=1", "the nearest valid key is jets.unit_gev"),
        ("herd f.root -o out.csv", "jets.safetensors is a model of jets, not of herd"),
    ],
)
def test_a_slip_on_the_command_line(words, message, model, refused, tmp_path):
    for name in ("f.root", "other.root"):
        write_clean("jets", tmp_path / name)
    (tmp_path / "link.root").symlink_to("f.root")
    refused(message, "predict", *words.split(), "--model", model("jets"))


def test_files_that_are_no_tagger(model, refused, tmp_path):
    write_clean("jets", tmp_path / "f.root")
    untrained(tmp_path / "vae", "jets", "vae")
    with safetensors.safe_open(model("jets"), "np") as file:
        safetensors.numpy.save_file({"w": np.ones(1)}, tmp_path / "emptied", file.metadata())
    (tmp_path / "half").write_bytes(model("jets").read_bytes()[:-100])
    for name, message in {
        "vae": "vae holds a vae, which .* predicts no label",
        "emptied": "emptied is damaged",
        "half": "half is damaged",
        "f.root": "f.root is not a calolab model file",
    }.items():
        refused(message, "predict", "jets", "f.root", "-o", "out.csv", "--model", name)


def test_export_takes_hit_networks_only(model, refused, tmp_path):
    untrained(tmp_path / "vic", "antineutron", "vic")
    start = ("export", "antineutron", "-o")
    refused("vic holds no hit network", *start, "out.onnx", "--model", "vic")
    refused("ending in .onnx", *start, "out.pt", "--model", model("antineutron"))
    refused("a model of herd, not of antineutron", *start, "out.onnx", "--model", model("herd"))


@pytest.mark.parametrize(
    ("study", "change", "names", "notice"),
    [
        (
            "herd",
            lambda v: v / 3,
            None,
            r"\d+ of its \d+ hits lie under .* layout.threshold_mev=10",
        ),
        ("herd", lambda v: v + 0.02, None, "its hits begin at 31.* MeV, above .* of 10 MeV"),
        (
            "antineutron",
            lambda v: v + 0.5,
            None,
            "in 4 of its events, the energy in GeV is out",
        ),
        ("jets", lambda v: v + 0.1, ["track"], "in 5 of .* channels are track, ecal, hcal"),
        ("jets", lambda v: v - 0.001, ["hcal"], r"\d+ negative pixel values were read as zero"),
        ("jets", lambda v: v, None, "1 of its events had no hits, and got NaN"),
    ],
)
def test_what_is_readable_but_unusual_is_counted(
    study, change, names, notice, model, capsys, tmp_path
):
    events = change_hits(study, events_of(study), change, names or energies_of(study))
    predict(study, model(study), write_clean(study, tmp_path / "f.root", events))
    assert re.search(rf"f\.root: {notice}", "".join(capsys.readouterr()))


def test_the_threshold_that_a_notice_names_mends_the_file(model, clean, capsys, tmp_path):
    events, soft = (
        events_of("herd"),
        dict(zip(branches_of("herd").per_hit, [38, 0, 0, 0.004], strict=True)),
    )
    events |= {k: ak.concatenate([events[k], [[v]] * 6], axis=1) for k, v in soft.items()}
    path, expected = write_clean("herd", tmp_path / "f.root", events), clean("herd")["score"]
    capsys.readouterr()
    found = predict("herd", model("herd"), path, "--set", "layout.threshold_mev=10")
    np.testing.assert_allclose(found["score"], expected, 1e-5)
    assert "threshold" not in capsys.readouterr().err.replace(str(path), "")


def test_json_needs_no_annotations(model, tmp_path):
    boxes = [[0, 240, 8, 248], [480, 232, 488, 240]]
    images = [{"id": 7, "m_eng": [0.2, 0.1], "xyxy": boxes}, {"id": 3, "m_eng": [], "xyxy": []}]
    (tmp_path / "f.json").write_text(json.dumps({"images": images}))
    found = predict("antineutron", model("antineutron"), "f.json")
    assert found["event"].tolist() == [7, 3]
    assert np.isnan(found["phi"]).tolist() == [False, True]


def test_mev_is_noticed_in_one_short_event(model, refused, tmp_path):
    events = events_of("herd", [12], [1])
    write_clean("herd", tmp_path / "f.root", events | {"hit_e": 1000 * events["hit_e"]})
    words = ("f.root", "-o", "out.csv", "--model", model("herd"))
    refused("f.root.*hit_energy_unit", "predict", "herd", *words)


def test_event_numbers_that_a_float_has_rounded(model, refused, tmp_path):
    events = events_of("herd", [30, 30], np.array([2**25, 2**25 + 1], np.float32))
    write_clean("herd", tmp_path / "f.root", events)
    words = ("f.root", "-o", "out.csv", "--model", model("herd"))
    refused("f.root.*too large for its float", "predict", "herd", *words)


@pytest.mark.parametrize("make", [two_trees, cut_short, renamed])
def test_only_predictions_are_ever_replaced(make, model, refused, tmp_path):
    write_clean("herd", tmp_path / "f.root")
    make("herd", tmp_path / "data.root")
    words = ("predict", "herd", "f.root", "--model", model("herd"), "-o")
    refused("data.root exists, and calolab did not write it", *words, "data.root")
    for output in ("out.root", "out.parquet") * 2:
        command(*words, output)


def test_a_tilde_that_names_no_user(model, refused):
    words = ("~data/f.root", "-o", "out.csv", "--model", model("herd"))
    refused("~data/f.root: No such file", "predict", "herd", *words)
