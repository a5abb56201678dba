"""Progress lines for long work."""

import os
import time
from contextlib import suppress

CONSOLE_VARIABLE = "CALOLAB_CONSOLE_FD"
"""Set by the job runner, which sends all other output to the job's log."""

LABEL_VARIABLE = "CALOLAB_JOB"
SECONDS_BETWEEN_LINES = 20


def announce(line: str) -> None:
    """Print to the job's log and to the terminal of whoever started the run."""
    print(line, flush=True)
    if descriptor := os.environ.get(CONSOLE_VARIABLE):
        # A closed terminal must not stop the work.
        with suppress(OSError):
            os.write(int(descriptor), f"  {os.environ[LABEL_VARIABLE]}: {line}\n".encode())


class Progress:
    """Says now and then how far a loop is; short loops stay silent."""

    def __init__(self, total: int | None, unit: str, start: int = 0) -> None:
        self.total, self.unit, self.start = total, unit, start
        self.began = self.last_line = time.monotonic()

    def update(self, done: int, note: str = "") -> None:
        now = time.monotonic()
        if now - self.last_line < SECONDS_BETWEEN_LINES or done <= self.start:
            return
        self.last_line = now
        parts = [f"{done:,} {self.unit}", note]
        if self.total is not None:
            left = (now - self.began) * (self.total - done) / (done - self.start)
            parts = [f"{done:,}/{self.total:,} {self.unit}", f"{left / 60:.1f} min left", note]
        announce(", ".join(filter(None, parts)))
