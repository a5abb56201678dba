"""What tests share besides fixtures."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from calolab.events.table import Events, offsets_of

CHECKOUT = Path(__file__).resolve().parents[1]
REFERENCE_FILES = CHECKOUT.parent / "shared" / "data"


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
