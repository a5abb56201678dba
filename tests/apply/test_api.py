"""Predictions from Python."""

import subprocess
import sys

import awkward as ak
import numpy as np
import pytest
import uproot

from apply.samples import assert_same, branches_of, events_of, write_clean
from calolab.api import CalolabError, load_model
from support import STUDIES

pytestmark = pytest.mark.filterwarnings("ignore:the input")


@pytest.mark.parametrize("study", STUDIES)
def test_arrays_in_any_shape_give_the_commands_rows(study, model, clean, tmp_path):
    loaded, events = load_model(model(study)), events_of(study)
    with uproot.open(write_clean(study, tmp_path / "f.root")) as file:
        tree = file[branches_of(study).tree]
        read = [tree.arrays(), tree.arrays(library="np")]
    for given in (events, {name: values.tolist() for name, values in events.items()}, *read):
        with pytest.warns(UserWarning, match="1 of its events had no hits"):
            assert_same(loaded.predict(given), clean(study))
    nothing = loaded.predict(read[0][:0])
    assert {name: len(nothing[name]) for name in nothing} == dict.fromkeys(
        clean(study).keys() - {"file"}, 0
    )


def test_names_and_units_can_be_mapped(model, clean):
    events = events_of("herd")
    events |= {"edep": events.pop("hit_e") * 1000, "hit_z": events["hit_z"] - 36.6}
    layout = {"branches": {"hit_e": "edep"}, "hit_energy_unit": "MeV", "origin": [0, 0, -36.6]}
    assert_same(load_model(str(model("herd")), layout=layout).predict(events), clean("herd"))


@pytest.mark.parametrize(
    ("study", "name", "change", "message"),
    [
        ("antineutron", "m_eng", lambda v: v * 1000, "GeV, not MeV"),
        ("antineutron", "m_eng", lambda v: v[1:], "unequal numbers of events: m_eng 5, m_phi 6"),
        ("antineutron", "m_eng", lambda v: v[:, 1:], "entry 0: m_phi has"),
        ("antineutron", "m_eng", lambda v: ak.mask(v, v > 0.01), "entry 0: m_eng is nan"),
        ("antineutron", "m_eng", lambda v: ak.mask(v, ak.num(v) > 1), "m_eng must be a list"),
        ("antineutron", "m_eng", lambda v: ak.sum(v, axis=1), "must be a list of numbers per"),
        ("antineutron", "evtid", lambda v: 7, "evtid must be an array"),
        ("jets", "ecal", lambda v: v * 1000, "state the file's unit"),
        ("jets", "ieta", lambda v: v - 70, "not a pixel"),
    ],
)
def test_the_readers_checks_hold(study, name, change, message, model):
    events = events_of(study)
    with pytest.raises(CalolabError, match=f"the input.*{message}"):
        load_model(model(study)).predict(events | {name: change(events[name])})


def test_slips_are_named(model):
    with pytest.raises(CalolabError, match="neither a model file nor a study, such as antineutron"):
        load_model("antineutrons")
    with pytest.raises(CalolabError, match=r"nearest valid key is herd\.layout\.length_unit"):
        load_model(model("herd"), layout={"length": "mm"})
    with pytest.raises(CalolabError, match="has no branch hit_x, hit_y, hit_z, hit_e"):
        load_model(model("herd")).predict(np.ones((3, 4)))


def test_only_what_is_needed_is_imported(model):
    code = f"""
import sys
from calolab.commands.cli import build_parser
build_parser().format_help()
assert not sys.modules.keys() & {{"numpy", "pydantic"}}
from calolab.api import load_model
assert "torch" not in sys.modules
load_model({str(model("antineutron"))!r})
heavy = "timm torchvision geant4_pybind snakemake onnx matplotlib scipy optuna xgboost".split()
assert not sys.modules.keys() & heavy, sys.modules.keys() & heavy
"""
    subprocess.run([sys.executable, "-c", code], check=True)
