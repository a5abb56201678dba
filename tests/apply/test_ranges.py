"""Events unlike a model's training events are refused, and ordinary ones are not."""

import awkward as ak
import numpy as np
import pytest
import uproot

from apply.samples import assert_same, command, write_clean
from calolab.api import CalolabError, load_model
from calolab.paths import example_file, shipped_model
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.detector.centres import centre_angles
from calolab.studies.antineutron.detector.crystals import centres_cm
from calolab.targets.directions.sphere import angles
from support import CHECKOUT, read_csv, reference_file

pytestmark = pytest.mark.filterwarnings("ignore:the input")
CHANNELS = ("track", "ecal", "hcal")


def example(study):
    with uproot.open(example_file(study)) as file:
        return file.values()[0].arrays(filter_name=lambda name: name != "n_hit", how=dict)


def scaled(factor, *names):
    return lambda events: events | {name: events[name] * factor for name in names}


def hits_where(wanted):
    return lambda e: {name: v[wanted(e)] if v.ndim == 2 else v for name, v in e.items()}


def events_where(wanted):
    return lambda events: {name: values[wanted(events)] for name, values in events.items()}


def swapped(one, other):
    return lambda events: events | {one: events[other], other: events[one]}


def other_barrel(events):
    barrel = hits_where(lambda e: abs(e["m_the"] - np.pi / 2) < 0.95)(events)
    return barrel | {"m_the": np.pi / 2 + 0.85 * (barrel["m_the"] - np.pi / 2)}


def at_pixel_centres(events):
    """Another convention for a crystal's direction."""
    phi, theta = (ak.flatten(events[name]).to_numpy() for name in ("m_phi", "m_the"))
    left, top, right, bottom = grid.CELL_BOXES[grid.cell_at(*grid.to_pixels(phi, theta))].T
    moved = {"m_phi": np.pi * ((left + right) / 960 - 1), "m_the": np.pi * (top + bottom) / 960}
    return events | {name: ak.unflatten(v, ak.num(events[name])) for name, v in moved.items()}


@pytest.mark.parametrize(
    ("study", "change", "cause", "options"),
    [
        ("antineutron", other_barrel, "distance from their crystals", ()),
        ("antineutron", scaled(1 / np.pi, "m_phi"), "distance from their crystals", ()),
        ("antineutron", scaled(2.2, "m_eng"), "energy in GeV is about", ()),
        ("herd", scaled(10, "hit_e"), "hits per GeV", ()),
        ("herd", scaled(0.1, "hit_e"), "fourth hottest hit", ()),
        ("herd", scaled(0.1, "hit_e"), "fourth hottest hit", ("--set", "layout.threshold_mev=10")),
        ("jets", swapped("track", "ecal"), "in that order", ()),
        ("jets", swapped("hcal", "ecal"), "in that order", ()),
        ("jets", scaled(10, *CHANNELS), "jets.unit_gev", ()),
        ("jets", scaled(1 / 25, "track"), "share of the energy in track", ()),
        *(("jets", scaled(0, name), f"share of the energy in {name}", ()) for name in CHANNELS),
    ],
)
def test_a_mistake_is_refused_unless_the_user_insists(study, change, cause, options, tmp_path):
    source = write_clean(study, tmp_path / "f.root", change(example(study)))
    words = ("predict", study, source, "-o", tmp_path / "out.csv", *options)
    with pytest.raises(SystemExit, match=rf"f\.root: in \d+ of its .*{cause}.* add --insist$"):
        command(*words)
    assert not (tmp_path / "out.csv").exists()
    with pytest.raises(CalolabError, match="pass insist=True"):
        load_model(study).predict(source)
    command(*words, "--insist")
    assert sum(int(row["outside"]) for row in read_csv(tmp_path / "out.csv")) >= 5


@pytest.mark.parametrize(
    ("study", "change"),
    [
        ("antineutron", at_pixel_centres),
        ("antineutron", hits_where(lambda e: e["m_eng"] > 0.003)),
        ("antineutron", scaled(1.1, "m_eng")),
        ("antineutron", events_where(lambda e: e["p_RM"] > 0.9)),
        ("herd", scaled(1.1, "hit_e")),
        ("herd", scaled(0.9, "hit_e")),
        ("herd", hits_where(lambda e: e["hit_e"] > 0.03)),
        ("herd", events_where(lambda e: e["pdg"] == 2212)),
        ("herd", events_where(lambda e: e["pdg"] == 11)),
        ("herd", events_where(lambda e: np.full(20, ak.argmin(e["energy"])))),
        ("herd", events_where(lambda e: np.full(20, ak.argmax(e["energy"])))),
        ("jets", scaled(0.9, *CHANNELS)),
        ("jets", events_where(lambda e: [3])),
    ],
)
def test_ordinary_events_pass(study, change):
    assert load_model(study).predict(change(example(study)))["outside"].mean() <= 0.1


@pytest.mark.parametrize(
    ("study", "name"),
    [("antineutron", "besiii_antineutron_50.json"), ("jets", "awkward/particles_clean.npz")],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_so_do_real_events_and_energyflows_jets(study, name):
    assert load_model(study).predict(reference_file(name))["outside"].mean() <= 0.1


def test_a_single_event_outside_is_marked():
    events = example("herd")
    factor = np.where(np.arange(40) == (odd := ak.argmax(events["energy"])), 30, 1)
    with pytest.warns(UserWarning, match="in 1 of its .* the column `outside` marks them"):
        found = load_model("herd").predict(events | {"hit_e": events["hit_e"] * factor})
    assert np.flatnonzero(found["outside"]).tolist() == [odd]


def test_a_model_of_release_0_1_0_keeps_its_notices_and_its_columns():
    old = load_model(CHECKOUT / "tests/released/herd/hitnet.safetensors")
    with pytest.warns(UserWarning, match="the deposit in GeV is over 1000"):
        assert "outside" not in old.predict(scaled(20, "hit_e")(example("herd")))


def test_a_model_of_one_band_says_so_and_refuses_the_other(smoke_run, capsys, tmp_path):
    folder = smoke_run("herd")
    high = folder / "work/by-name/smoke/herd/events/high_0.root"
    words = ("-o", tmp_path / "out.csv", "--model")
    models = folder / "results/smoke/models/herd"
    command("predict", "herd", "--example", *words, models / "xgboost_high.safetensors", "--insist")
    assert "learnt from high alone, and may be wrong on low" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="take a model that learnt from such energies"):
        command(
            "predict", "herd", high.with_stem("low_0"), *words, models / "xgboost_high.safetensors"
        )
    command("predict", "herd", high, *words, models / "xgboost_high.safetensors")
    with uproot.open(high) as file:
        electrons = events_where(lambda e: e["pdg"] == 11)(file["events"].arrays(how=dict))
    write_clean("herd", source := tmp_path / "f.root", electrons)
    with pytest.raises(SystemExit, match="take a model that learnt from such energies"):
        command("predict", "herd", source, *words, models / "xgboost_low.safetensors")


def test_a_model_with_some_zeroed_weights_is_refused(tmp_path):
    content = bytearray(shipped_model("jets", "hitnet").read_bytes())
    content[-40_000:-24_000] = bytes(16_000)
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(SystemExit, match=r"m is damaged.*not those that were saved"):
        command("predict", "jets", "--example", "-o", tmp_path / "a.csv", "--model", tmp_path / "m")


def test_the_crystals_centres_are_those_that_pybes3_gives():
    found = np.array(angles(centres_cm()))
    ours = centre_angles()[:, grid.cell_at(*grid.to_pixels(*found))]
    np.testing.assert_allclose(ours, found, atol=1e-6)


@pytest.mark.parametrize("study", ["antineutron", "herd", "jets"])
def test_arrays_that_keep_earlier_hits_are_refused_until_their_counter_is_named(study):
    events = example(study)
    lists = {name: values for name, values in events.items() if values.ndim == 2}
    counts = ak.num(next(iter(lists.values()))).to_numpy()
    buffers = {name: np.zeros((len(counts), counts.max()), np.float32) for name in lists}
    for name, rows in buffers.items():
        for index, hits in enumerate(lists[name]):
            rows[index:, : len(hits)] = hits
    with pytest.raises(CalolabError, match=r"end in hits of the entry before.*branches\.n_hit"):
        load_model(study).predict(buffers | {"nhits": counts})
    model = load_model(study, layout={"branches": {"n_hit": "nhits"}})
    assert_same(model.predict(buffers | {"nhits": counts}), load_model(study).predict(lists))
