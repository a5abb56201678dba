"""calolab installed away from the checkout, in a new environment that borrows our libraries."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from apply.samples import COUNTS, write_clean
from calolab.config import load_config
from support import CHECKOUT, read_csv, reference_file

SOURCES = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", ".python-version", "Snakefile")
SOURCES += ("envs", "workflow", "config", "results/reference")


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the files as they are now, committed or not."""
    git = ["git", "--git-dir", folder / "source.git"]
    run("git", "init", "--bare", git[-1])
    present = [name for name in SOURCES if (CHECKOUT / name).exists()]
    run(*git, "--work-tree", ".", "add", *present, cwd=CHECKOUT)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run(*git, "--work-tree", ".", *author, "commit", "-m", "test", cwd=CHECKOUT)
    return f"git+{git[-1].as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def installed(request, tmp_path_factory):
    """Runs the installed command in an empty folder, for a user with an empty home."""
    base = tmp_path_factory.mktemp("install")
    home, prefix, source = base / "home", base / "my environment", base / "source"
    for folder in (home, source):
        folder.mkdir()
    venv.create(prefix, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    # A folder named in a .pth file is searched, but its own .pth files, and so our checkout, not.
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    environment = {"HOME": str(home), "PATH": f"{Path(shutil.which('git')).parent}:{os.defpath}"}
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    pip = [prefix / "bin/python", "-m", "pip", "install", "--no-cache-dir", *alone]
    run(*pip, request.param(source), env=environment, cwd=base)
    shutil.rmtree(source)
    where = "from calolab.paths import ROOT; print(ROOT)"
    found = run(prefix / "bin/python", "-c", where, env=environment, cwd=base)
    assert found.strip() == str(packages / "calolab/bundled")

    def command(folder, *words):
        folder.mkdir(exist_ok=True)
        run(prefix / "bin/calolab", *words, env=environment, cwd=folder)
        assert not list(home.glob(".cache/calolab/geant4*"))

    return command


def test_a_smoke_run_and_its_model(installed, tmp_path):
    others = load_config({"preset": "smoke"}).jets.models.keys() - {"hitnet"}
    fewer = [word for name in others for word in ("--set", f"jets.models.{name}=null")]
    installed(folder := tmp_path / "my run", "run", "jets", "--preset", "smoke", *fewer)
    assert "hitnet" in {row["model"] for row in read_csv(folder / "results/smoke/metrics.csv")}
    assert (folder / "results/smoke/report.html").exists()
    model = "results/smoke/models/jets/hitnet.safetensors"
    write_clean("jets", folder / "my jets.root")
    installed(folder, "predict", "jets", "my jets.root", "-o", "out.csv", "--model", model)
    assert len(read_csv(folder / "out.csv")) == len(COUNTS)


def test_the_shipped_model_on_real_events(installed, tmp_path):
    real = reference_file("besiii_antineutron_50.json")
    installed(folder := tmp_path / "my data", "predict", "antineutron", real, "-o", "out.csv")
    assert list(folder.iterdir()) == [folder / "out.csv"]
    assert [0.2 < float(row["momentum"]) < 1.3 for row in read_csv(folder / "out.csv")] == [
        True
    ] * 50
