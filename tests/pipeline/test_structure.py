"""The rules that keep keys honest and start-up quick."""

import ast
import json
import os
import subprocess
import sys
import zipfile

import pytest

from calolab.errors import CalolabError
from calolab.paths import PACKAGE
from calolab.pipeline.fingerprints import NEUTRAL_MODULES, Fingerprints, source_of
from calolab.pipeline.plan import Plan
from support import CHECKOUT, calolab, job_counts

LAYERS = [
    "__main__ api",
    "commands",
    "config",
    "studies",
    "planning",
    "apply report",
    "pipeline models",
    "targets",
    "training simulation",
    "nn measures plotting",
    "events",
]
"""From the top. Under them all lie the package's other single files."""


def modules_after(code, folder):
    code += "; import sys, json; print(json.dumps(list(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, check=True)
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_planning_imports_neither_torch_nor_numpy(tmp_path):
    loaded = modules_after("from calolab.commands.running.workflow import Run; Run({})", tmp_path)
    assert not loaded & {"torch", "numpy"}


@pytest.mark.parametrize(
    ("module", "needs_torch"),
    [("inputs.reader", False), ("report.paper_results", False), ("models.vic", True)],
)
def test_a_key_covers_the_modules_that_python_really_imports(tmp_path, module, needs_torch):
    name = f"calolab.studies.antineutron.{module}"
    loaded = modules_after(f"import {name}", tmp_path)
    ours = {
        m
        for m in loaded
        if m.startswith("calolab.")
        and (PACKAGE.parent / m.replace(".", "/")).with_suffix(".py").exists()
        and m not in NEUTRAL_MODULES
        and not m.endswith(".settings")
    }
    keyed = Fingerprints(tmp_path / "memory").code([name])
    assert ours <= keyed.keys()
    # The others are formats, which are imported when a file needs one.
    assert all(".formats." in m for m in keyed.keys() - ours if source_of(m))
    assert ("torch" in keyed) == ("torch" in loaded) == needs_torch


def test_a_folder_imports_only_from_those_below_it():
    height = {name: index for index, layer in enumerate(LAYERS[::-1]) for name in layer.split()}
    for path in PACKAGE.rglob("*.py"):
        tree, place = ast.parse(path.read_text()), path.relative_to(PACKAGE).with_suffix("").parts
        assert path.name != "__init__.py" or len(tree.body) == 1, path
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("calolab") for alias in node.names), path
            if isinstance(node, ast.ImportFrom) and (
                node.level or node.module.startswith("calolab")
            ):
                _, *used = node.module.split(".")
                same = used[:2] == [*place[:2]] if used[0] == "studies" else used[0] == place[0]
                ours, theirs = (height.get(parts[0], -1) for parts in (place, used))
                assert same or theirs < ours or ours == theirs == -1, (path, node.module)


def test_every_folder_is_a_layer_and_none_is_crowded():
    folders = {path.parent for path in PACKAGE.rglob("*.py")}
    assert {f.name for f in folders if f.parent == PACKAGE} <= set(" ".join(LAYERS).split())
    assert max(len(list(folder.glob("[!_]*.py"))) for folder in folders) <= 12


def test_a_file_cannot_be_both_trained_on_and_external(tmp_path):
    for name in ("a.root", "b.root"):
        (tmp_path / name).write_text("the same")
    plan = Plan(tmp_path)
    training = plan.user_files("files", ["a.root", "a*"])
    assert len(training) == 1
    with pytest.raises(CalolabError, match=r"b\.root is also among the files to train on"):
        plan.external_files("external", {"x": ["b.root"]}, training)
    with pytest.raises(CalolabError, match=r"b\.root is a copy of"):
        plan.user_files("files", ["*.root"])


def test_plain_snakemake_plans_what_calolab_does(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-n", "--cores", "2", "-d", tmp_path]
    plain = subprocess.run(
        command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert job_counts(plain) == job_counts(calolab(tmp_path, "run", "-n"))
    assert job_counts(plain)["antineutron_train"] >= 1


def test_the_wheel_carries_the_workflow(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "my run").mkdir()
    environment = {"PYTHONPATH": str(tmp_path / "site"), "PATH": os.defpath}
    done = calolab(tmp_path / "my run", "run", "--preset", "smoke", "-n", env=environment)
    assert str(tmp_path / "site/calolab/bundled/Snakefile") in done.stdout
    assert job_counts(done)["antineutron_simulate"] == 3
    assert (tmp_path / "site/calolab/report/page/report.html.j2").exists()
    assert (tmp_path / "site/calolab/bundled/workflow/profiles/slurm/config.yaml").exists()
