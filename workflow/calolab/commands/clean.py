"""`calolab clean`: removing the jobs that no results folder needs and no run holds."""

import fcntl
import re
from collections.abc import Iterator
from pathlib import Path

from calolab.errors import CalolabError
from calolab.files import read_json, remove
from calolab.paths import BY_NAME, RESULTS, WORK
from calolab.pipeline import locks
from calolab.pipeline.listing import read_listing

JOB_FOLDER = re.compile(rf"{WORK}/\w+/\w+/\w+-[0-9a-f]{{12}}")


def _needed_by_results() -> Iterator[str]:
    for folder in RESULTS.glob("*/"):
        records = list(folder.glob("studies/*.json")) or list(folder.glob("provenance.json"))
        for path in records:
            try:
                record = read_json(path)
                yield from record.get("origin", record)["jobs"]
            except (ValueError, LookupError) as error:
                raise CalolabError(f"{path} is damaged, so its jobs are unknown") from error
        yield from (part["key"] for part in read_listing(folder).values())


def _is_running(job: Path) -> bool:
    """It may have outlived the run that started it."""
    try:
        with (job / "job.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _gigabytes(folders: list[Path]) -> float:
    return sum(path.lstat().st_size for folder in folders for path in folder.rglob("*")) / 1e9


def clean(dry_run: bool) -> None:
    jobs = [path.parent for path in WORK.glob("*/*/*/job.json")]
    jobs = [job for job in jobs if JOB_FOLDER.fullmatch(str(job))]
    # The runs first: one that ends in between has then already published.
    kept = {*locks.jobs_of_living_runs(), *_needed_by_results()}
    for job in filter(_is_running, jobs):
        kept |= {str(job), *JOB_FOLDER.findall((job / "job.json").read_text())}
    unneeded = [job for job in jobs if str(job) not in kept]
    for step in sorted({job.parent for job in unneeded}):
        own = [job for job in unneeded if job.parent == step]
        print(f"{step!s:32} {len(own):6,} jobs {_gigabytes(own):10,.3f} GB")
    freed = f"{_gigabytes(unneeded):,.3f} GB, in {len(unneeded):,} of {len(jobs):,} jobs"
    if not dry_run:
        for job in unneeded:
            remove(job)
        for link in BY_NAME.rglob("*"):
            if not link.exists():
                link.unlink()
    print(f"calolab: {'would free' if dry_run else 'freed'} {freed}")
