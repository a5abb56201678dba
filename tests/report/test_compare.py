"""`calolab compare`: sound reruns pass however many rows they have, and spoiled ones fail."""

import math
import re
import shutil

import numpy as np
import pytest

from calolab.errors import CalolabError
from calolab.measures.classification import proportion_pct
from calolab.measures.intervals import Estimate
from calolab.report.references import compare as command
from calolab.report.references.agreement import deviations, limit_for
from report.toy_results import ROWS, edit_origin, toy_results
from support import calolab

VIC = "antineutron test vic mab_deg"


@pytest.fixture
def references(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "REFERENCES", tmp_path / "reference")
    return tmp_path / "reference"


def without(*prefixes):
    return {key: row for key, row in ROWS.items() if not key.startswith(prefixes)}


def test_the_command_passes_a_rerun_and_fails_a_spoiled_model(tmp_path):
    toy_results(tmp_path / "first")
    toy_results(tmp_path / "again", ROWS | {VIC: (13.6, 12.7, 14.5)})
    toy_results(tmp_path / "spoiled", ROWS | {VIC: (19, 18, 20)})
    assert "in all 8 rows. 7 are equal" in calolab(tmp_path, "compare", "again", "first").stdout
    done = calolab(tmp_path, "compare", "spoiled", "first", check=False)
    assert done.returncode == 1
    assert f"DIFFERS {VIC}: 19.0 [18.0, 20.0] against 12.8 [12.0, 13.7]" in done.stdout
    assert "in 1 of 8 rows" in done.stdout


def test_independent_reruns_of_500_rows_seldom_fail():
    """Row by row at 95%, every one of these pairs of runs would."""
    rng, rows = np.random.default_rng(0), 500
    runs = rng.normal(size=(60, rows, 2)).tolist()
    worst = [
        max(deviations("m", *(Estimate(v, v - 1.96, v + 1.96) for v in row)) for row in run)
        for run in runs
    ]
    assert min(worst) > limit_for(1) > 1.96
    assert sum(distance > limit_for(rows) for distance in worst) <= 2


def test_sizes_are_taken_on_each_metrics_own_scale():
    limit = limit_for(500)

    def accuracy(wrong):
        return proportion_pct(np.arange(20_000) >= wrong)

    assert deviations("accuracy_pct", accuracy(100), accuracy(130)) < limit
    assert deviations("accuracy_pct", accuracy(100), accuracy(200)) > limit
    good, poor = Estimate(2000, 850, 6200), Estimate(40, 35, 46)
    assert deviations("rejection_90", good, poor) > limit
    at_least = Estimate(2700, 2700, math.nan)
    assert deviations("rejection_90", at_least, Estimate(1e4, 1800, 4e5)) == 0
    assert deviations("rejection_90", at_least, good) < limit
    assert deviations("rejection_90", poor, at_least) > limit
    assert deviations("auc", Estimate(*[math.nan] * 3), Estimate(0.7, 0.6, 0.8)) > limit


def test_absent_studies_and_samples_are_listed_but_an_absent_model_fails(references, capsys):
    toy_results(references / "quick")
    rows = without("jets", "antineutron besiii") | {"herd mine combined auc": (0.9, 0.8, 1)}
    command.compare(toy_results(references.parent / "part", rows))
    said = capsys.readouterr().out
    assert "Only in the quick reference, so not compared: antineutron besiii, jets." in said
    assert "part, so not compared: herd mine." in said
    assert "older" not in said
    with pytest.raises(CalolabError, match="in 1 of 8 rows"):
        command.compare(toy_results(references.parent / "no vic", without(VIC)))
    assert "MISSING antineutron test vic\n" in capsys.readouterr().out


def test_it_says_when_the_reference_is_older_than_the_code_or_has_other_settings(
    references, capsys
):
    run = shutil.copytree(toy_results(references / "quick"), references.parent / "run")
    edit_origin(
        references / "quick", "herd", lambda o: o["stages"]["herd/simulate"].update(logic="0")
    )
    edit_origin(run, "jets", lambda origin: origin["config"]["jets"].update(events=100))
    command.compare(run)
    said = capsys.readouterr().out
    assert "The reference is older than the code, whose logic differs in herd/simulate." in said
    assert "Settings differ: jets.events." in said
    assert "This run is older" not in said


def test_what_cannot_be_compared_is_named(references):
    toy_results(references / "quick", without("herd", "jets"))
    run = toy_results(references.parent / "run", without("antineutron"), preset="desktop")
    with pytest.raises(CalolabError, match=r"no reference for the preset desktop yet .*has quick"):
        command.compare(run)
    with pytest.raises(CalolabError, match="no row"):
        command.compare(run, references / "quick")
    with pytest.raises(CalolabError, match="expected a results folder"):
        command.compare(references)
    (run / "metrics.csv").write_text("study,sample\nherd")
    with pytest.raises(CalolabError, match="damaged"):
        command.compare(run)


def test_a_pipelines_own_results_pass_until_a_model_is_spoiled(smoke_run, tmp_path):
    results = smoke_run("jets") / "results/smoke"
    shutil.copytree(results, tmp_path / "copy")
    assert "agrees with" in calolab(tmp_path, "compare", "copy", results).stdout
    metrics = tmp_path / "copy/metrics.csv"
    row = r"^(jets,test,vae,recon_loss),[^,]*,[^,]*,[^,]*"
    metrics.write_text(re.sub(row, r"\1,50,49,51", metrics.read_text(), flags=re.M))
    done = calolab(tmp_path, "compare", "copy", results, check=False)
    assert done.returncode == 1
    assert "DIFFERS jets test vae recon_loss" in done.stdout
