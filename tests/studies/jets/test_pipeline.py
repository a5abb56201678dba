"""The smoke preset, through real Snakemake and real Pythia, and `calolab generate`."""

import h5py
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from calolab.commands import generate as command
from calolab.commands.generate import generate_command
from calolab.commands.running.workflow import Run
from calolab.errors import CalolabError
from calolab.events.predictions import read_predictions
from calolab.events.splits import SPLITS
from calolab.events.table import Events, EventTable
from calolab.planning.published import published
from calolab.studies.jets.detector.grid import images_of
from calolab.studies.jets.generation.sampling import load_generator, sample
from calolab.studies.jets.inputs.reader import Reader
from studies.jets.samples import STUDY
from support import calolab, read_csv, reference_file


@pytest.fixture(scope="module")
def folder(smoke_run):
    return smoke_run("jets")


@pytest.fixture(scope="module")
def generator(folder):
    return folder / "results/smoke/models/jets/swd.safetensors"


def metrics_of(folder):
    rows = read_csv(folder / "results/smoke/metrics.csv")
    return {(m["sample"], m["model"], m["metric"]): m for m in rows if m["study"] == "jets"}


def test_aucs_are_those_of_jets_whose_collisions_were_never_trained_on(folder):
    table = EventTable(sorted(folder.glob("work/jets/convert/jets_*/events.arrow")))
    seen = table.column("collision")[table.column("split") != SPLITS.index("test")]
    for model in ("graphsage", "hitnet", "multiplicity"):
        rows = read_predictions(next(folder.glob(f"work/jets/*/{model}_test-*/*.parquet")))
        assert not np.isin(rows["collision"], seen).any()
        assert len(rows["event"]) + len(seen) == 160
        stated = float(metrics_of(folder)["test", model, "auc"]["value"])
        assert stated == pytest.approx(roc_auc_score(rows["y"], rows["score"]), abs=1e-5)
    assert abs(stated - 0.5) == pytest.approx(
        abs(roc_auc_score(rows["y"], table.counts[rows["event"]]) - 0.5), abs=1e-5
    )


def test_every_swd_and_measure_of_the_generator_has_its_floor(folder):
    metrics = metrics_of(folder)
    own = ("recon_loss", "centroid_error_px", "negative_pixels_pct")
    floored = {(s, name) for s, model, name in metrics if model == "swd" and not name.endswith(own)}
    floored |= {(s, name) for s, model, name in metrics if model == "sparse_swd"}
    assert floored == {(s, name) for s, model, name in metrics if model == "simulation"}
    assert {key[1] for key in metrics if key[2] == "class_auc"} == {"sparse_swd", "simulation"}
    assert floored >= {("mnist", "swd"), ("test", "generator_swd"), ("test", "w1_mass")}
    assert float(metrics["mnist", "simulation", "swd"]["value"]) == pytest.approx(0.082, rel=0.1)
    assert float(metrics["test", "swd", "classifier_auc"]["value"]) > 0.9
    assert all(float(m["low"]) <= float(m["value"]) <= float(m["high"]) for m in metrics.values())


def test_each_number_and_figure_of_the_write_up_has_a_counterpart(folder):
    rows = read_csv(folder / "results/smoke/tables/jets_published.csv")
    quoted = [v for values in published("jets")["metrics"].values() for v in values.values()]
    assert sorted(float(row["published"]) for row in rows) == sorted(quoted)
    assert all(row["ours, in training"] or row["ours, on test"] for row in rows)
    drawn = {path.stem.removeprefix("jets_") for path in folder.glob("results/smoke/figures/*")}
    assert drawn >= {f"{model}_reconstructions" for model in ("vae", "mnist_swd", "swd")}
    assert drawn >= {"mnist_swd_generated", "swd_generated", "average_jets", "pixel_values"}
    assert drawn >= {"sparse_swd_generated", "sparse_swd_cores", "hitnet_learning_curves"}


def test_generated_jets_read_back(generator, tmp_path):
    done = calolab(tmp_path, "generate", "-n", 35, "-o", "new jets/a.h5", "--model", generator)
    assert "35 jets" in done.stdout
    path = tmp_path / "new jets/a.h5"
    with h5py.File(path) as file:
        shapes = {name: values.shape for name, values in file.items()}
    assert shapes == {"X_jets": (35, 125, 125, 3), "y": (35,), "pt": (35,), "m0": (35,)}
    back = images_of(Events.concatenate(list(Reader().table_of(path, STUDY.splits, seed=0))))
    network = load_generator(generator, "cpu")
    same, other = (images_of(Events.concatenate(list(sample(network, 40, s)))) for s in (1, 2))
    assert back.any()
    assert np.isclose(back, same[:35], rtol=1e-4).mean() > 0.9999  # a threshold may round apart
    assert not np.array_equal(same, other)


@pytest.mark.parametrize(
    ("count", "output", "model", "message"),
    [
        (0, "a.h5", "swd", "at least 1"),
        (1, "a.csv", "swd", r"ends in \.h5"),
        (1, "a.h5", "vae", "model vae, and no generator of jets"),
        (1, "a.h5", "mnist_swd", "model mnist_swd, and no generator of jets"),
        (1, "a.h5", "absent", "not a calolab model file"),
    ],
)
def test_generate_refuses_plainly(generator, tmp_path, monkeypatch, count, output, model, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CalolabError, match=message):
        generate_command(count, tmp_path / output, generator.with_stem(model), seed=1)
    assert not list(tmp_path.iterdir())


def test_generate_takes_the_shipped_model_and_a_class(generator, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "SHIPPED", generator.with_stem("sparse_swd"))
    monkeypatch.setattr("calolab.studies.jets.models.sparse_swd.Model.jets_at_once", 16)
    for jet_class, labels in {"quark": {1}, "gluon": {0}, None: {0, 1}}.items():
        generate_command(16, tmp_path / "a.h5", None, 1, jet_class)
        with h5py.File(tmp_path / "a.h5") as file:
            assert set(file["y"]) == labels
            assert file["X_jets"][:].min() == 0 < file["pt"][:].min()
    with pytest.raises(CalolabError, match="knows no classes"):
        generate_command(1, tmp_path / "b.h5", generator, 1, "quark")
    assert not (tmp_path / "b.h5").exists()


def test_a_run_on_users_files(generator, tmp_path):
    with np.load(reference_file("quark_gluon_top10.npz")) as file:
        for name, rows in (("mine", slice(300)), ("other", slice(300, 340))):
            np.savez(tmp_path / f"{name}.npz", X=file["X"][rows], y=file["y"][rows])
    generate_command(3, tmp_path / "made.h5", generator, seed=1)
    (tmp_path / "mine.yaml").write_text(
        "jets:\n  files: mine.npz\n  external: {'<b>$x$': other.npz, made: made.h5}\n"
        "  models: {vae: null, swd: null, mnist_swd: null, graphsage: null,\n"
        "           hitnet: null, sparse_swd: null}\n"
    )
    calolab(tmp_path, "run", "jets", "--preset", "smoke", "--configfile", "mine.yaml")
    assert not (tmp_path / "work/jets/simulate").exists()
    metrics = metrics_of(tmp_path)
    assert {key[0] for key in metrics} == {"test", "<b>$x$"}
    assert metrics["<b>$x$", "ptd", "auc"]["n"] == "40"
    samples = {r["sample"]: r for r in read_csv(tmp_path / "results/smoke/tables/jets_samples.csv")}
    files = {r["sample"]: r for r in read_csv(tmp_path / "results/smoke/tables/jets_files.csv")}
    # So brief a training can make one jet twice.
    assert (files["made"]["read"], files["made"]["used"]) == ("3", samples["made"]["with no label"])
    assert sum(int(samples[split]["jets"]) for split in SPLITS) == 300
    assert "<b>$x$" not in (tmp_path / "results/smoke/report.html").read_text()


@pytest.mark.parametrize(
    ("change", "step", "redone"),
    [
        ({"models": {"swd": {"generator": {"lr": 0.01}}}}, "train", {"swd_generator"}),
        ({"models": {"swd": {"lr": 0.01}}}, "train", {"swd", "swd_generator"}),
        ({"models": {"sparse_swd": {"lr": 0.01}}}, "train", {"sparse_swd"}),
        ({"models": {"hitnet": {"search": {"trials": 2}}}}, "trial", {"hitnet_0", "hitnet_1"}),
        ({"events": 10_000}, "simulate", {"jets_8000"}),
        ({"judge": {"trees": 7}}, "train", set()),
    ],
)
def test_a_change_redoes_only_what_it_touches(tmp_path, monkeypatch, change, step, redone):
    monkeypatch.chdir(tmp_path)
    before, after = (Run({"studies": ["jets"], "jets": jets}).jobs for jets in ({}, change))
    known = {job.key for job in before}
    assert {j.label for j in after if j.step == f"jets/{step}" and j.key not in known} == redone
