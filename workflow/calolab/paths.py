"""Where the package, its Snakefile and its default config are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""The checkout, or the copy of its workflow files inside an installed wheel."""

WORK = Path("work")
RESULTS = Path("results")
BY_NAME = WORK / "by-name"
STAGES = ("events", "images", "features", "models", "metrics")
"""The targets before the report. Each has a folder in BY_NAME/NAME/STUDY/."""


def as_typed(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise for a slip such as `~data/run.root`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def shipped_model(study: str, model: str) -> Path:
    return PACKAGE / "shipped" / f"{study}_{model}.safetensors"


def example_file(study: str) -> Path:
    return PACKAGE / "shipped" / f"{study}_events.root"
