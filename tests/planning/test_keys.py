"""A job's key covers all that can change its result, and no more than it must."""

import inspect
import json
import subprocess
import sys
from importlib import metadata
from pkgutil import resolve_name
from typing import get_args

import pytest
from pydantic import TypeAdapter

from calolab.commands.running.workflow import Run
from calolab.config import Preset
from calolab.pipeline import fingerprints
from support import copy_code, edit

LEARNING = ("simulate", "convert", "/images", "features", "subset", "trial", "train", "predict")


def keys(folder, environment):
    code = "import json; from calolab.commands.running.workflow import Run; jobs = Run({}).jobs; "
    code += "print(json.dumps({f'{job.step} {job.label}': job.key for job in jobs}))"
    return json.loads(
        subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment)
    )


@pytest.fixture
def changed_by(tmp_path):
    """The jobs of `quick` whose keys an edit of the code changes."""
    before = keys(tmp_path, environment := copy_code(tmp_path))

    def changed(*change):
        edit(tmp_path, *change)
        return {job for job, key in keys(tmp_path, environment).items() if before.get(job) != key}

    return changed


def test_a_constant_in_a_settings_module_counts_where_it_is_used(changed_by):
    changed = changed_by(
        "studies/jets/settings.py", '"track", "ecal", "hcal")', '"ecal", "track", "hcal")'
    )
    assert changed >= {"jets/convert jets_0", "jets/train hitnet"}
    assert not any(job.startswith(("herd", "antineutron")) for job in changed)


def test_so_do_a_default_and_a_method(changed_by):
    changed = changed_by("studies/herd/settings.py", '"m"] = "cm"', '"m"] = "mm"')
    assert "herd/convert low_0" in changed
    assert "herd/simulate low_0" not in changed
    changed = changed_by("studies/antineutron/settings.py", "in TIMM_SIZES\n", "in {}\n")
    assert "antineutron/train vic" in changed
    assert "antineutron/train hitnet" not in changed


def test_a_check_of_the_settings_does_not(changed_by):
    assert not changed_by("models/settings.py", "must be a multiple of", "must divide among the")


def test_geant4s_data_count_and_their_fetching_does_not(changed_by):
    assert not changed_by("simulation/installation.py", "(830 MB, once)", "(once)")
    changed = changed_by("simulation/geant4_data.py", "G4EMLOW8.8", "G4EMLOW8.9")
    assert changed >= {"antineutron/simulate decays_0", "herd/simulate low_0"}
    assert not any(job.startswith("jets") for job in changed)


def test_a_print_format_retrains_nothing(changed_by):
    changed = changed_by("measures/intervals.py", ":.4g}", ":.5g}")
    assert "jets/present results" in changed
    assert not [job for job in changed if job.split()[0].endswith(LEARNING)]


@pytest.mark.parametrize(
    ("library", "job", "spared"),
    [
        ("numpy", "jets/simulate jets_0", "geant4/fetch data"),
        ("scipy", "herd/train combined", "herd/convert low_0"),
        ("numba", "herd/features low_0", "herd/train hitnet"),
    ],
)
def test_a_librarys_version_counts_where_it_is_used(tmp_path, monkeypatch, library, job, spared):
    monkeypatch.chdir(tmp_path)
    installed, found = fingerprints.version_of, []
    for version_of in (installed, lambda name: "0" if name == library else installed(name)):
        monkeypatch.setattr(fingerprints, "version_of", version_of)
        found.append({f"{j.step} {j.label}": j.key for j in Run({}).jobs})
    assert found[0][job] != found[1][job]
    assert found[0][spared] == found[1][spared]


@pytest.mark.parametrize("preset", get_args(Preset))
def test_every_planned_job_suits_its_function(tmp_path, monkeypatch, preset):
    monkeypatch.chdir(tmp_path)
    for name in ("own.root", "other.root", "vheat.pth"):
        (tmp_path / name).write_text(name)
    files = {"files": "own.root", "external": {"other": "other.root"}}
    own = dict.fromkeys(["herd", "jets"], files) | {
        "antineutron": files | {"vheat_checkpoint": "vheat.pth"}
    }
    adapters = {}
    for run in (Run({"preset": preset} | overrides) for overrides in ({}, own)):
        for job in run.jobs:
            code = run.plan.fingerprints.code(job.order["modules"])
            assert "not installed" not in code.values(), job
            if job.step.endswith(LEARNING):
                assert not any(
                    name.startswith(("calolab.report", "calolab.plotting")) for name in code
                )
            signature = inspect.signature(resolve_name(call := job.order["call"]))
            arguments = signature.bind(output=job.output, **job.order["arguments"]).arguments
            for name, value in arguments.items():
                if (call, name) not in adapters:
                    adapters[call, name] = TypeAdapter(signature.parameters[name].annotation)
                arguments[name] = adapters[call, name].validate_python(value)
            for kind, values in (("reader", "reading"), ("kind", "evaluation")):
                if kind in arguments:
                    arguments[kind](**arguments[values])


def test_a_job_that_imports_what_its_key_lacks_fails(tmp_path):
    environment = copy_code(tmp_path)
    edit(tmp_path, "planning/planner.py", "[model_module(study.name, model.architecture)]", "[]")
    others = [
        f"jets.models.{name}=null" for name in ("vae", "swd", "mnist_swd", "sparse_swd", "hitnet")
    ]
    command = [
        sys.executable,
        "-m",
        "calolab",
        "run",
        "jets",
        "--preset",
        "smoke",
        "--until",
        "train",
    ]
    command += [word for other in others for word in ("--set", other)]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "which its key does not cover" in done.stderr
    assert not list(tmp_path.glob("work/jets/train/*/model.safetensors"))


def test_a_library_counts_under_the_name_that_it_is_imported_by():
    assert fingerprints.version_of("sklearn") == metadata.version("scikit-learn")


def test_what_another_calolab_remembered_of_the_code_is_dropped(tmp_path):
    path = fingerprints.source_of("calolab.seeds")
    old = {f"_read_module {path}": [fingerprints.file_state(path), {"logic": "", "imports": []}]}
    (tmp_path / "old").write_text(json.dumps(old))
    found = [
        fingerprints.Fingerprints(tmp_path / n).code(["calolab.seeds"]) for n in ("old", "new")
    ]
    assert found[0] == found[1]


def test_a_formats_message_simulates_nothing_again(changed_by):
    changed = changed_by("events/formats/named_arrays.py", "not all of one length", "ragged")
    assert "jets/convert jets_0" in changed
    assert not [job for job in changed if "/simulate" in job]
