"""What users stored with a released calolab still opens, and its models answer as they did."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pyarrow.csv
import pytest
import uproot

from calolab.api import load_model
from calolab.events.predictions import read_predictions
from calolab.events.table import read_events
from calolab.report.results import read_results
from calolab.training.model_file import read_model
from support import calolab, read_csv

HERE = Path(__file__).parent
STUDIES = ("antineutron", "herd", "jets")
AUTOENCODERS = {"vae": "events.arrow", "swd": "events.arrow", "mnist_swd": "rings.arrow"}
GENERATORS = ("swd", "sparse_swd")
PREDICTORS = [
    f"{study}/{path.stem}"
    for study in STUDIES
    for path in sorted((HERE / study).glob("*.safetensors"))
    if path.stem not in (*AUTOENCODERS, *GENERATORS)
]
ROUNDING = {"rtol": 1e-4, "atol": 1e-5}  # between processors and between versions of torch


def answers(name):
    table = pyarrow.csv.read_csv(HERE / f"{name}.csv")
    return {name: table[name].to_numpy() for name in table.column_names if name != "file"}


def simulated(study):
    with uproot.open(HERE / study / "events.root") as file:
        return file.values()[0].arrays()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", PREDICTORS)
def test_a_model_gives_its_old_answers(name):
    found = load_model(HERE / f"{name}.safetensors").predict(simulated(name.partition("/")[0]))
    for column, old in answers(name).items():
        np.testing.assert_allclose(found[column], old, **ROUNDING, err_msg=column)


@pytest.mark.parametrize(("name", "table"), AUTOENCODERS.items())
def test_an_autoencoder_makes_its_old_errors(name, table):
    (events,) = read_events(HERE / "jets" / table)
    found = read_model(HERE / f"jets/{name}.safetensors").predict_events(events)
    for column, old in answers(f"jets/{name}").items():
        np.testing.assert_allclose(found[column], old, rtol=1e-3, atol=1e-4, err_msg=column)


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generator_draws_its_old_jets(name, tmp_path):
    model = HERE / f"jets/{name}.safetensors"
    calolab(tmp_path, "generate", "-n", 3, "--seed", 1, "--model", model, "-o", "jets.h5")
    with h5py.File(tmp_path / "jets.h5") as new, h5py.File(HERE / f"jets/{name}.h5") as old:
        np.testing.assert_array_equal(new["y"], old["y"])
        # By channel, as a last digit can move a sampled hit to another pixel.
        sums = [file["X_jets"][:].sum(axis=(1, 2)) for file in (new, old)]
    np.testing.assert_allclose(*sums, rtol=1e-3)


@pytest.mark.parametrize(
    ("study", "ours", "theirs"),
    [("antineutron", "energy", "m_eng"), ("herd", "energy", "hit_e"), ("jets", "ecal", "ecal")],
)
def test_an_event_table_holds_the_simulated_events(study, ours, theirs):
    (events,) = read_events(HERE / study / "events.arrow")
    deposits = [sum(hits) for hits in simulated(study)[theirs].tolist()]
    np.testing.assert_allclose(events.sum(events.hits[ours]), deposits, rtol=1e-5)
    assert events.columns["event"].tolist() == answers(f"{study}/hitnet")["event"].tolist()


@pytest.mark.parametrize("study", STUDIES)
def test_predictions_hold_the_events_columns_and_the_models_answers(study):
    stored = read_predictions(HERE / study / "predictions.parquet")
    (events,) = read_events(HERE / study / "events.arrow")
    expected = answers(f"{study}/hitnet") | events.columns
    for column in expected.keys() - {"entry"}:
        np.testing.assert_allclose(stored[column], expected[column], **ROUNDING, err_msg=column)


def test_a_results_folder_opens_whole(tmp_path):
    rows = read_csv(HERE / "results/metrics.csv")
    results = read_results(HERE / "results")
    assert (results.preset, results.studies) == ("smoke", ["jets"])
    assert [m.estimate.value for m in results.metrics] == [float(row["value"]) for row in rows]
    shutil.copytree(HERE / "results", tmp_path / "copy")
    said = calolab(tmp_path, "compare", "copy", HERE / "results").stdout
    assert f"in all {len(rows)} rows" in said
