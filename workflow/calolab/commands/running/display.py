"""A run's progress on the screen: live in a terminal, and as plain lines anywhere else."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from calolab.files import read_json_or
from calolab.pipeline.plan import Job
from calolab.progress import NOTICES, STATUS

SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_LINES = 1, 30
MOST_JOBS_SHOWN, BAR_WIDTH = 12, 16
SPARE_MINUTES, LEAST_MINUTES = 0.2, 0.03  # each job's expected time includes the first


@dataclass
class Running:
    share: float | None = None
    words: str = ""
    score: str = ""
    notices_shown: int = 0


def _title(job: Job) -> str:
    return f"{job.step.replace('/', ' ')} {job.label}"


def _weight(job: Job) -> float:
    return max(job.needs.minutes - SPARE_MINUTES, LEAST_MINUTES) * job.needs.cores


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Display:
    """With `alone`, nothing else writes to the terminal, so its last lines can be redrawn."""

    def __init__(self, jobs: Iterable[Job], alone: bool) -> None:
        self.jobs, self.done = set(jobs), set[Job]()
        self.running: dict[Job, Running] = {}
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self.live = Live(console=self.console, auto_refresh=False, transient=True)
        self.began = self.last_lines = time.monotonic()
        self.lock, self.ended = threading.RLock(), threading.Event()
        if alone and self.console.is_interactive:
            self.live.start()
            self.console.show_cursor()  # a killed run could not bring it back
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def say(self, line: str) -> None:
        with suppress(OSError):  # a closed terminal must not stop the work
            self.console.print(line, soft_wrap=True)

    def started(self, job: Job) -> None:
        with self.lock:
            self.running[job] = Running()

    def stopped(self, job: Job, succeeded: bool) -> None:
        with self.lock:
            if job not in self.running:
                return
            self._look_at(job)
            score = self.running.pop(job).score
            if succeeded:
                self.done.add(job)
            if score or not succeeded:
                self.say(f"  {_title(job)}: {f'done, {score}' if succeeded else 'failed'}")

    def close(self) -> None:
        with self.lock, suppress(OSError):
            self.ended.set()
            self.live.stop()

    def _look_at(self, job: Job) -> None:
        state = self.running[job]
        status: dict[str, Any] = read_json_or(job.folder / STATUS, {})
        vars(state).update(status)
        with suppress(OSError):
            notices = (job.folder / NOTICES).read_text().splitlines()
            for line in notices[state.notices_shown :]:
                self.say(f"  {_title(job)}: {line}")
            state.notices_shown = len(notices)

    def _overall(self) -> tuple[float, str]:
        partly = sum(_weight(job) * (state.share or 0) for job, state in self.running.items())
        share = (sum(map(_weight, self.done)) + partly) / (sum(map(_weight, self.jobs)) or 1)
        spent, words = time.monotonic() - self.began, f"{len(self.done)} of {len(self.jobs)} jobs"
        left = f", about {_duration(spent * (1 - share) / share)} left" if share > 0.01 else ""
        return share, f"{words} done, {share:.0%} of the work in {_duration(spent)}{left}"

    def _show(self) -> None:
        share, overall = self._overall()
        # On a cluster many are only queued, so those that have spoken come first.
        shown = sorted(self.running.items(), key=lambda pair: not pair[1].words)[:MOST_JOBS_SHOWN]
        if self.live.is_started:
            table = Table.grid(padding=(0, 1))
            for width in (None, BAR_WIDTH, None):
                table.add_column(width=width, no_wrap=width is not None)
            for job, state in shown:
                bar = ProgressBar(1, state.share or 0, BAR_WIDTH)
                table.add_row(Text(f"  {_title(job)}"), bar, Text(state.words))
            whole = ProgressBar(1, share, min(self.console.width, 80))
            self.live.update(Group(Text(overall), whole, Text(), table), refresh=True)
        elif time.monotonic() - self.last_lines > SECONDS_BETWEEN_LINES:
            self.last_lines = time.monotonic()
            self.say(f"calolab: {overall}")
            for job, state in shown:
                self.say(f"  {_title(job)}: {state.words or 'started'}")

    def _keep_looking(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_LOOKS):
            with self.lock, suppress(OSError):
                for job in self.running:
                    self._look_at(job)
                if not self.ended.is_set():
                    self._show()
