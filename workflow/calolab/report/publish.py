"""Putting studies into a results folder. Each replaces its own files, and leaves all others."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from calolab.errors import CalolabError
from calolab.files import atomic, write_json, write_text
from calolab.measures.metrics_file import read_metrics, write_csv, write_metrics
from calolab.paths import WORK
from calolab.pipeline.fingerprints import checksum_of
from calolab.pipeline.listing import LISTING, PAGE, read_listing
from calolab.report.page.page import costs_by_step, write_page
from calolab.report.provenance import joined
from calolab.report.results import COST_COLUMNS, read_record, studies_in
from calolab.report.sections.latex import latex_table

SHARED = ("metrics.csv", "costs.csv", "costs.tex", "provenance.json", "report.html")


def _owned(folder: Path, study: str, with_models: bool = True) -> list[str]:
    """The record comes last, so that it never names a file that is yet to be copied."""
    record = read_record(folder, study)
    return [*record["files"], *record["models"] * with_models, f"studies/{study}.json"]


def replace_study(folder: Path, study: str, source: Path, with_models: bool = True) -> list[str]:
    """From another results folder, or from the study's `gather` job. Gives the files' names."""
    names, earlier = _owned(source, study, with_models), []
    with suppress(CalolabError):  # there was none, or it is damaged
        earlier = _owned(folder, study)
    for name in names:
        with atomic(folder / name) as scratch:
            shutil.copyfile(source / name, scratch)
    for name in set(earlier) - set(names):
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    return names


def write_shared(folder: Path) -> None:
    """The files that cover all the studies, from those under studies/."""
    records = {study: read_record(folder, study) for study in studies_in(folder)}
    metrics = [row for study in records for row in read_metrics(folder / f"studies/{study}.csv")]
    with atomic(folder / "metrics.csv") as scratch:
        write_metrics(scratch, metrics)
    write_json(folder / "provenance.json", joined([r["origin"] for r in records.values()]))
    costs = {job: cost for record in records.values() for job, cost in record["costs"].items()}
    with atomic(folder / "costs.csv") as scratch:
        rows = ([cost[column] for column in COST_COLUMNS] for cost in costs.values())
        write_csv(scratch, COST_COLUMNS, rows)
    write_text(folder / "costs.tex", latex_table(*costs_by_step(records)))
    write_page(folder)


def publish(results: Path, gathered: Sequence[Path], page_key: str) -> None:
    """The key of a study's part is the folder of the job that gathered it."""
    listing = read_listing(results)

    def list_part(part: str, key: str, names: Iterable[str]) -> None:
        listing[part] = {"key": key, "files": {n: checksum_of(results / n) for n in names}}
        write_json(results / LISTING, listing)

    for source in gathered:
        (study,) = studies_in(source)
        listing = {part: kept for part, kept in listing.items() if part not in (study, PAGE)}
        write_json(results / LISTING, listing)
        list_part(study, str(source.parent), replace_study(results, study, source))
    write_shared(results)
    list_part(PAGE, page_key, SHARED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("page_key")
    parser.add_argument("--studies", type=Path, nargs="+")
    parser.add_argument("--wanted", type=Path, nargs="+")
    given = parser.parse_args()
    try:
        with FileLock(WORK / ".cache/publish.lock"):
            publish(given.results, given.studies, given.page_key)
    except (CalolabError, OSError) as error:
        sys.exit(f"calolab: {error}")
    if absent := [str(path) for path in given.wanted if not path.exists()]:
        sys.exit(f"calolab: this run makes no {', '.join(absent)}")


if __name__ == "__main__":
    main()
