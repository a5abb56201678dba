"""The model file and DDP, with ViC on simulated events."""

from functools import partial

import numpy as np
import pytest
import safetensors.torch
import torch

from calolab.config import load_config, merge
from calolab.errors import CalolabError
from calolab.events.predictions import read_predictions
from calolab.events.table import EventTable
from calolab.training.distributed import run_distributed
from calolab.training.jobs import fit_and_save
from calolab.training.model_file import read_card, read_model


@pytest.fixture
def folder(smoke_run):
    return smoke_run("antineutron")


@pytest.fixture
def tables(folder):
    return sorted(folder.glob("work/antineutron/convert/decays_*/events.arrow"))


def test_the_model_file_alone_gives_the_pipelines_predictions(folder, tables):
    network, table = (
        read_model(folder / "results/smoke/models/antineutron/vic.safetensors"),
        EventTable(tables),
    )
    stored = read_predictions(next(folder.glob("work/antineutron/predict/vic_test-*/*.parquet")))
    found = network.predict_events(table.take(np.flatnonzero(table.column("split") == 2)))
    for name in ("momentum", "confidence"):
        np.testing.assert_allclose(found[name], stored[name], rtol=1e-4)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [(None, "not a calolab model file"), ({"calolab.model": '{"version": 2}'}, "newer calolab")],
)
def test_other_files_are_refused(tmp_path, metadata, message):
    safetensors.torch.save_file({"w": torch.zeros(1)}, tmp_path / "m", metadata)
    with pytest.raises(CalolabError, match=message):
        read_model(tmp_path / "m")


def test_two_processes_match_one(tmp_path, tables):
    smoke = load_config({"preset": "smoke"}).antineutron.models["vic"].model_dump()
    # An odd batch, to be shared unequally. SGD, as Adam blows rounding up where gradients vanish.
    changes = {"batch_size": 7, "optimizer": "sgd", "lr": 0.01, "backbone": {"drop_path": 0}}
    models = [tmp_path / f"{size}/model" for size in (1, 2)]
    for size, model in enumerate(models, 1):
        work = partial(fit_and_save, model, "antineutron", merge(smoke, changes), tables, 1, "cpu")
        run_distributed(size, "gloo", work)
    torch.testing.assert_close(*map(safetensors.torch.load_file, models), atol=1e-5, rtol=1e-4)
    one, two = (read_card(model)["history"] for model in models)
    assert two == [pytest.approx(entry, rel=1e-3) for entry in one]
    assert one[-1]["validation_loss"] < one[0]["validation_loss"]
