"""The smoke preset, through real Snakemake and real Geant4."""

import json
import re
import shutil

import awkward as ak
import numpy as np
import pytest
import uproot

from calolab.events.predictions import read_predictions
from calolab.studies.antineutron.detector.grid import cell_at
from calolab.studies.antineutron.inputs.particle_images import dense_images
from calolab.studies.antineutron.report.image_figures import WINDOW, average_image
from calolab.studies.antineutron.settings import BASELINES
from support import CHECKOUT, calolab, make_events, read_csv, reference_file


@pytest.fixture(scope="module")
def folder(smoke_run):
    return smoke_run("antineutron")


def simulated(folder, pattern="decays_*"):
    files = sorted(folder.glob(f"work/antineutron/simulate/{pattern}/events.root"))
    return uproot.concatenate([{file: "TreeAna"} for file in files])


def directions(phi, theta):
    return np.cos(phi) * np.sin(theta), np.sin(phi) * np.sin(theta), np.cos(theta)


def degrees_apart(first, second):
    cosine = sum(a * b for a, b in zip(directions(*first), directions(*second), strict=True))
    return np.degrees(np.arccos(np.minimum(cosine, 1)))


def test_shards_hold_annihilations_in_the_authors_layout(folder):
    events = simulated(folder)
    assert events.evtid.tolist() == list(range(120))
    assert ak.all(events.n_hit == ak.num(events.m_eng))
    assert ak.min(events.m_eng) >= np.float32(0.0005)
    assert ak.max(abs(np.cos(events.the_RM))) < 0.93
    # The real events have 0.95 GeV and 0.79 GeV/c; a neutron would leave a tenth of that energy.
    assert ak.sum(events.m_eng) / 120 == pytest.approx(0.95, abs=0.15)
    assert ak.mean(events.p_RM) == pytest.approx(0.79, abs=0.08)
    apart = degrees_apart((events.m_phi, events.m_the), (events.phi_RM, events.the_RM))
    assert ak.sum(events.m_eng[apart < 20]) > 0.5 * ak.sum(events.m_eng)


def test_metrics_are_those_of_the_stored_predictions(folder):
    rows = read_predictions(next(folder.glob("work/antineutron/predict/vic_test-*/*.parquet")))
    truth = simulated(folder)[rows["event"]]
    found = rows["phi"].astype(float), rows["theta"].astype(float)
    bias = degrees_apart(found, (truth.phi_RM, truth.the_RM)).to_numpy()
    expected = {
        "mab_deg": bias.mean(),
        "median_ab_deg": np.median(bias),
        "mre_pct": 100 * ak.mean(abs(rows["momentum"] / truth.p_RM - 1)),
    }
    metrics = [
        m for m in read_csv(folder / "results/smoke/metrics.csv") if m["study"] == "antineutron"
    ]
    ours = [m for m in metrics if (m["sample"], m["model"]) == ("test", "vic")]
    assert {m["metric"]: float(m["value"]) for m in ours} == pytest.approx(expected, rel=1e-5)
    assert {m["n"] for m in ours} == {str(len(bias))}
    assert all(float(m["low"]) <= float(m["value"]) <= float(m["high"]) for m in metrics)
    on = {s: {m["model"] for m in metrics if m["sample"] == s} for s in ("test", "no_partners")}
    assert on["no_partners"] == {
        *("constant", "clustering", "centroid", "vic", "sfnet", "retinanet", "mask_rcnn", "dino"),
        *("set_transformer", "efn", "particlenet", "part", "hitnet"),
    }
    assert len(on["test"] - on["no_partners"]) == 24  # the ablations


def test_the_map_of_the_paper_names_outputs_and_code_that_exist(folder):
    text = (CHECKOUT / "docs/papers.md").read_text().partition("### Departures")[0]
    rows = re.findall(r"^\| ((?:Table|Figure) .*?) \|(.*)\|(.*)\|$", text, re.M)
    assert len(rows) == 7 + 16
    for item, outputs, code in rows:
        kind = "tables/antineutron_{}.csv" if " table " in outputs else "figures/antineutron_{}.png"
        for name in re.findall("`(.*?)`", outputs):
            assert (folder / "results/smoke" / kind.format(name)).exists(), item
        for name in re.findall("`(.*?)`", code):
            package = CHECKOUT / "workflow/calolab"
            assert (package / name).exists() or (package / "studies/antineutron" / name).exists(), (
                item
            )


def test_every_job_has_a_log_and_a_cost_and_results_hold_no_path(folder):
    results = folder / "results/smoke"
    jobs = json.loads((results / "provenance.json").read_text())["jobs"]
    assert all((folder / job / "log.txt").read_text() for job in jobs)
    assert [float(row["cpu_s"]) > 0 for row in read_csv(results / "costs.csv")] == [True] * len(
        jobs
    )
    for path in [*results.glob("*.*"), *results.glob("tables/*")]:
        assert str(folder.parent) not in path.read_text()


def test_own_files_give_what_the_simulation_gave_and_real_events_get_metrics(folder, tmp_path):
    for i, shard in enumerate(
        sorted(folder.glob("work/antineutron/simulate/decays_*/events.root"))
    ):
        shutil.copy(shard, tmp_path / f"my {{events}} {i}.root")
    name = "<script>$x_$"
    study = {
        "files": "my*.root",
        "tables": [],
        "external": {name: str(reference_file("besiii_antineutron_50.json"))},
    }
    (tmp_path / "mine.yaml").write_text(json.dumps({"antineutron": study}))
    calolab(
        tmp_path,
        "run",
        "antineutron",
        "--preset",
        "smoke",
        "--configfile",
        "mine.yaml",
        "-d",
        "out",
    )

    results = tmp_path / "out/results/smoke"
    mine, ours = read_csv(results / "metrics.csv"), read_csv(folder / "results/smoke/metrics.csv")
    # Only two networks are trained here, to save time. All that any model sees of the events is
    # their tables, and those have the same bytes.
    own, simulations = (
        sorted(
            path.read_bytes() for path in where.glob(f"work/antineutron/convert/{label}*/*.arrow")
        )
        for where, label in ((tmp_path / "out", "file_test"), (folder, "decays"))
    )
    assert own == simulations != []
    on_test = [m for m in ours if (m["study"], m["sample"]) == ("antineutron", "test")]
    on_test = [m for m in on_test if m["model"] in (*BASELINES, "vic", "hitnet")]
    assert [m for m in mine if m["sample"] == "test"] == on_test
    real = {(m["model"], m["metric"]): m for m in mine if m["sample"] == name}
    assert {m["n"] for m in real.values()} == {"50"}
    assert float(real["clustering", "median_ab_deg"]["value"]) < 6  # two crystals
    assert len(list(results.glob("figures/antineutron_against_*.png"))) == 1
    page = (results / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;$x_$" in page


def test_a_bad_file_ends_the_run_with_its_cause_and_its_log(tmp_path):
    (tmp_path / "notes.root").write_text("not a ROOT file")
    words = ["run", "antineutron", "--preset", "smoke", "--set", "antineutron.files=notes.root"]
    done = calolab(tmp_path, *words, check=False)
    assert done.returncode == 1
    assert "Traceback" not in done.stdout
    cause, log = done.stdout.partition("calolab: antineutron/convert")[2].splitlines()[:2]
    assert "notes.root is not ROOT" in cause
    assert "is not ROOT" in (tmp_path / log.split()[-1]).read_text()
    assert not list(tmp_path.rglob("*.arrow"))


def test_the_average_image_centres_a_hit_across_the_seam():
    cell = cell_at(np.array([0]), np.array([240]))
    labels = {"true_phi": [np.pi * (1 - 4 / 480)], "true_theta": [np.pi / 2]}
    event = make_events({"cell": [cell], "energy": [[0.25]]}, **labels)
    expected = np.zeros((2 * WINDOW, 2 * WINDOW))
    expected[WINDOW : WINDOW + 8, WINDOW + 4 : WINDOW + 12] = 250
    np.testing.assert_allclose(average_image(event), expected)
    bright = dense_images(make_events({"cell": [cell], "energy": [[1.0]]}))[0]
    assert bright[:, 240:248, :8].mean(axis=(1, 2)).tolist() == [1, 0, 0]
