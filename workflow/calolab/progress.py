"""Saying how far long work is. A job says it in its folder, where the run's display looks."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

JOB_VARIABLE = "CALOLAB_JOB_FOLDER"
NOTICES, STATUS = "notices.txt", "progress.json"
SECONDS_BETWEEN_LINES, SECONDS_BETWEEN_STATUSES = 20, 1


def _leave(name: str, text: str, mode: str) -> None:
    if folder := os.environ.get(JOB_VARIABLE):
        # A full disk must show in the job's output, not here.
        with suppress(OSError), Path(folder, name).open(mode, errors="backslashreplace") as file:
            file.write(text)


def announce(line: str) -> None:
    """Print a line that whoever started the run should see too."""
    print(line, flush=True)
    _leave(NOTICES, f"{line}\n", "a")


class Progress:
    """Short loops print nothing."""

    def __init__(self, total: int | None, unit: str, start: int = 0) -> None:
        self.total, self.unit, self.start = total, unit, start
        self.began = self.last_line = self.last_status = time.monotonic()
        self.done, self.score = start, ""

    def _words(self) -> str:
        of_all = f"/{self.total:,}" if self.total else ""
        return ", ".join(filter(None, [f"{self.done:,}{of_all} {self.unit}", self.score]))

    def _leave_status(self) -> None:
        self.last_status, share = time.monotonic(), self.total and self.done / self.total
        status = {"share": share, "words": self._words(), "score": self.score}
        _leave(STATUS, json.dumps(status), "w")

    def scored(self, score: str) -> None:
        """After a validation."""
        self.score = score
        self._leave_status()

    def update(self, done: int) -> None:
        self.done, now = done, time.monotonic()
        if now - self.last_status > SECONDS_BETWEEN_STATUSES:
            self._leave_status()
        if now - self.last_line > SECONDS_BETWEEN_LINES and done > self.start:
            self.last_line, left = now, ""
            if self.total:
                seconds = (now - self.began) * (self.total - done) / (done - self.start)
                left = f", {seconds / 60:.1f} min left"
            print(self._words() + left, flush=True)
