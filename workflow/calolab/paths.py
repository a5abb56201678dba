"""Where the package, its Snakefile and its default config are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
"""The checkout, or the copy of its workflow files inside an installed wheel."""

WORK = Path("work")
RESULTS = Path("results")
