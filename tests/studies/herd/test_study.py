"""The study's plan, and whole runs."""

import numpy as np
import pytest
from sklearn import metrics

from calolab.config import load_config
from calolab.errors import CalolabError
from calolab.events.predictions import read_predictions
from calolab.events.table import EventTable
from calolab.pipeline.plan import Plan
from calolab.planning.planner import Planner
from calolab.training.model_file import read_card
from calolab.training.search import best_trial, read_trials
from studies.herd.toys import branches, scores, showers, write_root
from support import calolab, read_csv


def planned(preset, **herd):
    overrides = {"preset": preset, "herd": herd}
    plan = Plan(overrides=overrides)
    Planner(plan, load_config(overrides).study("herd"), "auto").plan_study()
    return list(plan.jobs.values())


def space_of(jobs, label):
    trial = next(job for job in jobs if job.label == label and job.step == "herd/trial")
    return trial.order["arguments"]["strategy"]["space"]


def test_the_paper_preset_searches_table_1_and_matches_the_events():
    jobs = planned("paper")
    assert space_of(jobs, "transformer_high_0") == {
        "width": [128, 256, 512],
        "heads": [4, 8],
        "layers": {"low": 1, "high": 8, "log": False},
        "lr": {"low": 1e-5, "high": 1e-3, "log": True},
        "patience": {"low": 3, "high": 10, "log": False},
        "epochs": {"low": 20, "high": 50, "log": False},
        "batch_size": [16, 32, 64],
    }
    training = {job.label: job for job in jobs if job.step == "herd/train"}
    (features,) = (job for job in training["xgboost_20k_high"].after if job.step == "herd/features")
    assert training["transformer_high"].order["arguments"]["tables"] == [
        str(features.after[0].output)
    ]


def test_a_value_that_the_user_sets_is_not_searched():
    jobs = planned("desktop", models={"transformer": {"lr": 5e-4}})
    assert "lr" not in space_of(jobs, "transformer_high_0")
    assert "lr" in space_of(jobs, "xgboost_high_0")


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"widht": [8]}, "nearest key is width"),
        ({"heads": [4, 5]}, "heads 5.*multiple of heads"),
        ({"width": [32, 36]}, "width 36, heads 8"),
        ({"layers": {"low": 1.0, "high": 3.0}}, "whole numbers"),
        ({"lr": {"low": 1, "high": 0.1}}, "low must not exceed high"),
    ],
)
def test_an_impossible_search_is_refused_before_any_job(space, message):
    with pytest.raises(CalolabError, match=message):
        planned("desktop", models={"transformer": {"search": {"space": space}}})


def test_one_combined_model_joins_one_network_for_both_bands():
    training = {job.label: job for job in planned("desktop") if job.step == "herd/train"}
    network, joined = (training[name].order["arguments"] for name in ("hitnet", "combined"))
    assert joined["network"] == str(training["hitnet"].output)
    assert network["journal"] is not None
    assert joined["tables"] == network["tables"]
    assert {table.split("/")[3].split("_")[0] for table in joined["tables"]} == {"low", "high"}


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"hitnet": None}, "hitnet, which is no hitnet among the models.*combined=null"),
        ({"combined": {"network": "transformer"}}, "transformer, which is no hitnet"),
        ({"hitnet": {"bands": ["low"]}}, "combined.bands holds high"),
    ],
)
def test_combined_needs_a_network_that_covers_its_bands(models, message):
    with pytest.raises(CalolabError, match=message):
        planned("quick", models=models)


def test_smoke_stores_what_the_published_model_gives_a_user(smoke_run):
    folder = smoke_run("herd")
    stored = read_predictions(next(folder.glob("work/herd/predict/combined_test-*/*.parquet")))
    table = EventTable(folder.glob("work/herd/convert/*/events.arrow"))
    events = table.take(np.flatnonzero(table.column("split")))
    found = scores(folder / "results/smoke/models/herd/combined.safetensors", events)
    expected = stored["score"][stored["true_energy"].argsort()]
    np.testing.assert_allclose(found[events.columns["true_energy"].argsort()], expected, atol=1e-5)
    rows = read_csv(folder / "results/smoke/tables/herd_against_xgboost.csv")
    assert {row["sample"] for row in rows if row["model"] == "combined"} == {"low", "high"}


def test_smoke_metrics_follow_from_the_predictions(smoke_run):
    folder = smoke_run("herd")
    rows = read_csv(folder / "results/smoke/metrics.csv")
    found = {(r["sample"], r["model"], r["metric"]): r for r in rows if r["study"] == "herd"}
    assert {key[1] for key in found} == {
        "lateral_cut",
        "xgboost",
        "transformer",
        "hitnet",
        "combined",
    }
    assert all(np.isfinite(float(row["value"] or row["low"])) for row in found.values())
    assert all(row["value"] or "rejection" in row["metric"] for row in found.values())

    stored = read_predictions(next(folder.glob("work/herd/predict/xgboost_low_test-*/*.parquet")))
    test = (stored["split"] == 2) & (stored["true_energy"] < 100)
    labels, score = stored["electron"][test], stored["score"][test]
    accuracy = found["low", "xgboost", "accuracy_pct"]
    assert float(accuracy["value"]) == pytest.approx(
        100 * metrics.accuracy_score(labels, score > 0.5), abs=1e-3
    )
    assert int(accuracy["n"]) == test.sum()
    assert "herd_cut_check.png" in (folder / "results/smoke/report.html").read_text()


def test_smoke_trains_the_best_trials_setting(smoke_run):
    folder = smoke_run("herd")
    trials = read_trials(next(folder.glob("work/herd/tell/transformer_low_1-*/journal.log")))
    card = read_card(folder / "results/smoke/models/herd/transformer_low.safetensors")
    assert best_trial(trials).params.items() <= card["settings"].items()
    assert min(entry["score"] for entry in card["history"]) == best_trial(trials).value


def test_a_run_on_own_files_with_an_external_sample_of_one_species(tmp_path):
    own = branches(showers(0, [30] * 300))
    own["energy"][:10] = 500
    write_root(tmp_path / "own.root", own)
    write_root(
        tmp_path / "beam.root",
        branches(showers(1, [0, 0, 1, 1] + [30] * 36).take(np.arange(1, 40, 2))),
    )
    (tmp_path / "mine.yaml").write_text(
        "herd: {files: own.root, bands: [low], external: {'<b>$x^$': beam.root}, "
        "models: {transformer: null, combined: {copies: 0, rounds: 10}, "
        "hitnet: {steps: 10, search: {trials: 1, space: {width: [16]}}}}}"
    )
    calolab(tmp_path, "run", "herd", "--configfile", "mine.yaml")

    results = tmp_path / "results/quick"
    assert not (tmp_path / "work/herd/simulate").exists()
    samples = {row["sample"]: row for row in read_csv(results / "tables/herd_samples.csv")}
    assert (samples["high"]["electrons"], samples["high"]["used for"]) == ("5", "nothing")
    beam = {r["metric"]: r for r in read_csv(results / "metrics.csv") if r["sample"] == "<b>$x^$"}
    assert beam["rejection_90"]["n"] == "20"
    assert "auc" not in beam
    joined = read_card(results / "models/herd/combined.safetensors")
    assert joined["network"]["settings"]["width"] == 16
    assert len(read_csv(results / "tables/herd_hitnet_low_trials.csv")) == 1
    assert "<b>$x" not in (results / "report.html").read_text()
