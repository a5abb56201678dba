"""What tests share besides fixtures."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from calolab.events.formats.branches import events_in
from calolab.events.formats.opening import open_arrays
from calolab.events.reader import convert
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout, Splits
from calolab.training.model_file import write_model

CHECKOUT = Path(__file__).resolve().parents[1]
REFERENCE_FILES = CHECKOUT.parent / "shared" / "data"
STUDIES = ("antineutron", "herd", "jets")
"""Those that simulate their own events."""
ONLY_VIC = ("--set", "antineutron.tables=[]", "--set", "antineutron.models.hitnet=null")
"""For tests of the machinery, which one network shows as well as forty."""
SMOKE = ("--preset", "smoke", *ONLY_VIC)
VIC_CONFIG = {"preset": "smoke", "antineutron": {"tables": [], "models": {"hitnet": None}}}
"""The same, for plain Snakemake."""


def reference_file(name):
    """An outside file that we may not ship. The test skips without it."""
    if not (REFERENCE_FILES / name).exists():
        pytest.skip(f"the reference file {name} is absent")
    return REFERENCE_FILES / name


def calolab(folder, *words, check=True, **options):
    """Run the command as a user would. `.stdout` holds all that it printed."""
    done = subprocess.run(
        [sys.executable, "-m", "calolab", *map(str, words)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="backslashreplace",
        **options,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def make_events(hits, **columns):
    """`hits` maps each name to a list for each event."""
    counts = [len(event) for event in next(iter(hits.values()))]
    flat = {name: np.array([v for event in lists for v in event]) for name, lists in hits.items()}
    return Events(offsets_of(counts), flat, {k: np.asarray(v) for k, v in columns.items()})


def write_tree(path, name, branches, kind="mktree", compression=None):
    with Path(path).open("w+b") as handle, uproot.recreate(handle, compression=compression) as file:
        getattr(file, kind)(name, {key: ak.Array(list(v)) for key, v in branches.items()})
    return path


def planned_jobs(dry_run):
    """The study, step and label of each job that a dry run would do."""
    assert "Nothing to be done" in dry_run.stdout or "Job stats:" in dry_run.stdout
    found = re.findall(r"Job \d+: (?:(\w+) (\w+) (\w+)-(\w{12})$|publish )", dry_run.stdout, re.M)
    return [job[:3] if job[0] else ("report", "publish", "") for job in set(found)]


def job_counts(dry_run):
    return Counter(f"{study}_{step}" for study, step, _ in planned_jobs(dry_run))


def copy_code(folder):
    """A copy of calolab that a test may edit, and the environment in which commands use it."""
    for name in ("workflow", "config", "envs"):
        shutil.copytree(CHECKOUT / name, folder / "code" / name)
    shutil.copy(CHECKOUT / "Snakefile", folder / "code")
    return os.environ | {"PYTHONPATH": str(folder / "code/workflow")}


def edit(folder, module, old, new):
    path = folder / "code/workflow/calolab" / module
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def save_network(path, study, network):
    write_model(path, study, network.card([]), network.arrays())


def read_branches(path, wanted, **layout):
    with open_arrays(path, wanted.tree, layout.get("tree")) as arrays:
        return list(events_in(path, arrays, wanted, Layout(**layout)))


def converted(study, source, output=None, splits=None, **reading):
    """The event table that the pipeline makes of a file."""
    output, reader = (
        output or source.with_suffix(".arrow"),
        f"calolab.studies.{study}.inputs.reader",
    )
    splits = splits or Splits(validation=0.1, test=0.2)
    convert(output, source, import_module(reader).Reader, reading, splits, seed=1)
    return output
