"""Copying a built report to results/: `python -m calolab.pipeline.publish FROM TO STAMP`."""

import shutil
import sys
from pathlib import Path

from calolab.files import atomic, read_json, write_json
from calolab.pipeline.cost import CostRecord

LISTING = ".files.json"
UNDER_WAY = ".under-way"
"""Listed while files are being replaced, and never written, so that such a folder is not whole."""


def listed(results: Path) -> list[str]:
    return read_json(results / LISTING) if (results / LISTING).exists() else []


def is_whole(results: Path) -> bool:
    names = listed(results)
    return bool(names) and all((results / name).exists() for name in names)


def publish(built: Path, results: Path, stamp: Path) -> None:
    """Replace the files that the last run put there, and touch no other."""
    with CostRecord(stamp.parent, threads=1):
        names = sorted(
            str(path.relative_to(built)) for path in built.rglob("[!.]*") if path.is_file()
        )
        for earlier in stamp.parent.glob("*.json"):
            if earlier.name != "cost.json":
                earlier.unlink()
        listing, earlier_names = results / LISTING, listed(results)
        write_json(listing, sorted({*earlier_names, *names, UNDER_WAY}))
        for name in names:
            with atomic(results / name) as scratch:
                shutil.copyfile(built / name, scratch)
            print(results / name)
        # A trained model may be the only copy left, so it stays until another replaces it.
        for name in set(earlier_names) - set(names):
            if not name.startswith("models/"):
                (results / name).unlink(missing_ok=True)
        write_json(listing, names)
    write_json(stamp, {"from": str(built), "to": str(results)})


if __name__ == "__main__":
    publish(*map(Path, sys.argv[1:]))
