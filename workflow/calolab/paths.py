"""Where the package, its Snakefile and its default config are."""

import glob
import os
import tempfile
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


def matches(pattern: str, start: Path = Path()) -> list[Path]:
    """The file of this name, or else those that it matches as a glob, in order."""
    if (start / (typed := as_typed(pattern))).exists():
        return [start / typed]
    return [start / name for name in sorted(glob.glob(str(typed), root_dir=start, recursive=True))]  # noqa: PTH207


def printable(name: str | os.PathLike[str]) -> str:
    """A file's name may be in any encoding."""
    return os.fsencode(name).decode(errors="backslashreplace")


def user_cache() -> Path:
    return as_typed(os.environ.get("XDG_CACHE_HOME") or "~/.cache")


def is_writable(folder: Path) -> bool:
    """A batch node's home folder often is not."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
