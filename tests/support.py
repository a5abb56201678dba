"""What tests share besides fixtures."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

from calolab.events.table import Events, offsets_of

CHECKOUT = Path(__file__).resolve().parents[1]
REFERENCE_FILES = CHECKOUT.parent / "shared" / "data"
ONLY_VIC = ("--set", "antineutron.tables=[]", "--set", "antineutron.models.hitnet=null")
"""For tests of the machinery, which one network shows as well as forty."""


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
        text=True,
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


def job_counts(dry_run):
    """How many jobs of each rule a dry run would do, from Snakemake's own table."""
    table = dry_run.stdout.rpartition("Job stats:")[2].partition("total")[0]
    if "Nothing to be done" in dry_run.stdout:
        return {}
    counts = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.M)}
    assert counts.pop("all") == 1
    return counts
