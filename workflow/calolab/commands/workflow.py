"""One run as the Snakefile sees it: its jobs, its targets and what it says to the user."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, Protocol

from calolab.commands.changes import Changes
from calolab.commands.overrides import settings_of
from calolab.config import STUDIES, load_config
from calolab.errors import CalolabError
from calolab.files import read_json, write_json
from calolab.paths import RESULTS, WORK
from calolab.pipeline import locks
from calolab.pipeline.plan import BACKUP_LINK, Job, Needs, Plan, upstream
from calolab.pipeline.publish import is_whole
from calolab.pipeline.resources import estimate, pending, request
from calolab.planning.planner import Planner
from calolab.planning.report import plan_report


class Wildcards(Protocol):
    job: str


class Run:
    def __init__(self, overrides: Mapping[str, Any]) -> None:
        self.config = load_config(overrides)
        self.plan = Plan(self.config.paths_from, overrides)
        planners = self._plan_studies()
        settings = {name: settings_of(self.config, overrides, name) for name in planners}
        self.report = plan_report(self.plan, self.config.preset, list(planners.values()), settings)
        self.jobs = upstream([self.report])
        self.plan.fingerprints.save()
        self.forced_by = cache(self._forced_by)
        self.changes = Changes(self.config, self.jobs)
        self.results = RESULTS / self.config.preset
        # The results' paths hold no key, so this file says whose they are.
        self.published = WORK / "report/publish" / self.config.preset / f"{self.report.key}.json"

    def _plan_studies(self) -> dict[str, Planner]:
        """The studies asked for, and those that are already finished for this config."""

        def plan(study: str) -> Planner:
            planner = Planner(self.plan, self.config.study(study), self.config.device)
            planner.plan_study()
            return planner

        studies = {}
        for study in STUDIES:
            if study in (self.config.studies or STUDIES):
                studies[study] = plan(study)
            elif (WORK / study).is_dir():
                with suppress(CalolabError):  # its files may be gone; nobody asked for it
                    planner = plan(study)
                    if all(job.output.exists() for job in planner.results):
                        studies[study] = planner
        return studies

    def job(self, wildcards: Wildcards) -> Job:
        if wildcards.job not in self.plan.jobs:
            raise CalolabError(f"{wildcards.job} is not a job of this config and code")
        return self.plan.jobs[wildcards.job]

    def _forced_by(self, targets: frozenset[object]) -> set[Job]:
        """The jobs that --forcerun names by their rule or output, and all that follow them."""
        named, forced = set(map(str, targets)), set[Job]()
        for job in self.jobs:
            if named & {job.step.rpartition("/")[2], str(job.output)} or forced & {*job.after}:
                forced.add(job)
        return forced

    def resources(self) -> dict[str, Callable[[Wildcards, int], Any]]:
        """Snakemake's resources for any job, each as a function of the job and the attempt."""
        cluster = self.config.cluster

        def one(name: str) -> Callable[[Wildcards, int], Any]:
            return lambda wildcards, attempt: request(self.job(wildcards).needs, attempt, cluster)[
                name
            ]

        return {name: one(name) for name in request(Needs(), 1, cluster)}

    def take_control(self, dry_run: bool) -> None:
        """In the process that the user started, before Snakemake looks at its lock."""
        locks.clear_if_owners_are_dead()
        if not is_whole(self.results):
            self.published.unlink(missing_ok=True)
        for line in (self.changes.line(), *self.plan.notes):
            print(f"calolab: {line}", file=sys.stderr)
        if dry_run:
            print(estimate(pending(self.report)), file=sys.stderr)

    def begin(self) -> None:
        locks.sign()
        self.changes.remember()
        for job in self.jobs:
            path = job.folder / "job.json"
            if not path.exists() or read_json(path) != job.order:
                write_json(path, job.order)
            (job.folder / "error.txt").unlink(missing_ok=True)
        self._drop_backup_links()  # so that --forcerun really reruns

    def _drop_backup_links(self) -> None:
        for job in self.jobs:
            (job.folder / BACKUP_LINK).unlink(missing_ok=True)

    def finish(self) -> None:
        self._drop_backup_links()
        if self.published.exists():
            print(f"calolab: the report is {self.results / 'report.html'}")
        else:
            print("calolab: the report is not yet up to date; a plain `calolab run` finishes it")

    def explain_failures(self) -> None:
        for job in self.jobs:
            with suppress(FileNotFoundError):
                cause = (job.folder / "error.txt").read_text(encoding="utf-8")
                print(
                    f"calolab: {job.step} {job.label} failed: {cause}\n"
                    f"  log: {job.folder / 'log.txt'}",
                    file=sys.stderr,
                )


def start(overrides: Mapping[str, Any]) -> Run:
    """Plan the run, or stop with the cause and no traceback."""
    try:
        return Run(overrides)
    except CalolabError as error:
        sys.exit(f"calolab: {error}")
