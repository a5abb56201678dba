"""scripts/update-reference: a finished run becomes the tracked reference and shipped models."""

import argparse
import getpass
import re
import shutil
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from calolab.config import STUDIES, load_config
from calolab.errors import CalolabError
from calolab.files import atomic
from calolab.paths import PACKAGE
from calolab.pipeline.publish import is_whole, listed
from calolab.report import shipping
from calolab.report.compare import PRESETS, REFERENCES, differing_settings
from calolab.report.plan import public_settings
from calolab.report.results import Results, read_results
from calolab.report.stages import changed_since

MAX_BYTES = 15_000_000
MODELS_FROM = "desktop"
BINARY = (".png", ".pdf")


def finished_run(folder: Path) -> Results:
    run = read_results(folder)
    if not is_whole(folder):
        raise CalolabError(f"{folder} is not a whole run's results; `calolab run` finishes it")
    return run


def refuse_private(texts: Mapping[str, str]) -> None:
    """No text may hold a path of this machine, or its user's or host's name."""
    # A user called root or a host called desktop cannot be told from our own words.
    own_words = " ".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    names = [name for name in (getpass.getuser(), socket.gethostname()) if name not in own_words]
    for file, text in texts.items():
        text = re.sub(r"base64,[\w+/=]+", "", text)
        # Geant4's commands look like paths, but name nothing on disk.
        starts = set(re.findall(r"(?<![\w./<])/[\w.-]+/[\w.-]{1,200}", text))
        found = sorted(start for start in starts if Path(start).exists())
        found += [name for name in names if re.search(rf"\b{re.escape(name)}\b", text)]
        if found:
            raise CalolabError(f"{file} mentions {found[0]}, which must not be tracked")


def reference_files(run: Results) -> list[str]:
    """What the pipeline wrote, less the models, once it is clear that the run can be tracked."""
    if run.preset not in PRESETS:
        raise CalolabError(f"{run.folder} is a {run.preset} run; we track {' and '.join(PRESETS)}")
    for study in STUDIES:
        if study not in run.studies:
            raise CalolabError(f"{run.folder} lacks {study}; a reference holds every study")
        if not run.is_simulated(study):
            raise CalolabError(f"{run.folder} learnt from {study}.files, which others cannot rerun")
    paths = {n: run.folder / n for n in listed(run.folder) if not n.startswith("models/")}
    if (total := sum(path.stat().st_size for path in paths.values())) >= MAX_BYTES:
        raise CalolabError(
            f"{run.folder} takes {total / 1e6:.1f} MB; a reference stays under {MAX_BYTES / 1e6:g}"
        )
    refuse_private({str(p): p.read_text("utf-8") for p in paths.values() if p.suffix not in BINARY})
    return list(paths)


def warn_where_a_rerun_differs(run: Results) -> None:
    defaults = public_settings(load_config({"preset": run.preset}), STUDIES)
    if keys := differing_settings(run.origin["config"], defaults):
        print(f"warning: these settings are not the preset's: {', '.join(keys)}", file=sys.stderr)
    if (run.origin["commit"] or "-dirty").endswith("-dirty"):
        print("warning: the run was not made from a clean commit", file=sys.stderr)
    if steps := changed_since(run.origin["stages"]):
        print(f"warning: the run is older than the code of {', '.join(steps)}", file=sys.stderr)


def update(folder: Path, models_only: bool, references: Path, models: Path) -> None:
    """Every check comes before the first write."""
    run = finished_run(folder)
    names = [] if models_only else reference_files(run)
    ships = models_only or run.preset == MODELS_FROM
    cards = shipping.cards_of(run, listed(folder), models) if ships else {}
    refuse_private({f"the card of {shipped.name}": text for shipped, text in cards.items()})
    if names:
        warn_where_a_rerun_differs(run)
        with atomic(references / run.preset) as scratch:
            for name in names:
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / name, scratch / name)
        print(f"copied {len(names)} files to {references / run.preset}")
    shipping.ship(run, cards, models)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/update-reference",
        description="Copy a finished quick or desktop run to results/reference/. "
        f"A {MODELS_FROM} run also replaces the shipped models.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="such as results/desktop")
    parser.add_argument(
        "--models", action="store_true", help="copy only the shipped models, from any finished run"
    )
    given = parser.parse_args()
    try:
        update(given.folder, given.models, REFERENCES, PACKAGE / "shipped")
    except (CalolabError, OSError) as error:
        sys.exit(f"calolab: {error}")


if __name__ == "__main__":
    main()
