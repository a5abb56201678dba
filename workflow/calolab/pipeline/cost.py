"""What a job cost: time, memory and the hardware that it ran on."""

import os
import platform
import re
import resource
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from calolab.files import read_json_or, write_json

SECONDS_BETWEEN_RECORDS = 30


def on_gpu() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and hasattr(torch, "cuda") and torch.cuda.is_initialized())


def hardware() -> str:
    if on_gpu():
        return str(sys.modules["torch"].cuda.get_device_name())
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


class CostRecord:
    """Keeps cost.json current, so that a resumed job also counts the attempts that were killed."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.path, self.threads = folder / "cost.json", threads
        earlier = read_json_or(self.path, {})
        self.earlier = {} if earlier.get("finished") else earlier
        self.details: dict[str, float] = {}
        self.began, self.ended = time.monotonic(), threading.Event()
        self.keeper = threading.Thread(target=self._keep_current, daemon=True)

    def __enter__(self) -> Self:
        self.keeper.start()
        return self

    def started(self) -> None:
        """The imports are done, and the work begins."""
        self.details = {
            "startup_wall_s": round(time.monotonic() - self.began, 2),
            "startup_cpu_s": round(sum(os.times()[:4]), 2),
        }

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.ended.set()
        self.keeper.join()
        if failure is None:
            self._write(finished=True)

    def _keep_current(self) -> None:
        while not self.ended.wait(SECONDS_BETWEEN_RECORDS):
            with suppress(OSError):
                self._write(finished=False)

    def _write(self, finished: bool) -> None:
        users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        record = {
            "wall_s": round(time.monotonic() - self.began + self.earlier.get("wall_s", 0), 2),
            "cpu_s": round(sum(os.times()[:4]) + self.earlier.get("cpu_s", 0), 2),
            "peak_memory_mb": max(resource.getrusage(user).ru_maxrss for user in users) // 1024,
            "threads": self.threads,
            "hardware": hardware(),
            "on_gpu": on_gpu(),
            "finished": finished,
        }
        write_json(self.path, record | self.details)
