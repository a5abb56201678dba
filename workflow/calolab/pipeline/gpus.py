"""Giving the jobs that run side by side on one machine a GPU each."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle

from filelock import FileLock, Timeout

from calolab.names import slug
from calolab.paths import WORK

VISIBLE = "CUDA_VISIBLE_DEVICES"
LOCKS = WORK / ".cache/gpus"


def visible_gpus() -> list[str]:
    """Asked without starting CUDA, which would fix this process's GPUs for good."""
    if VISIBLE in os.environ:
        return [name.strip() for name in os.environ[VISIBLE].split(",") if name.strip()]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True)
    return listed.stdout.split() if listed.returncode == 0 else []


@contextmanager
def claim_gpus(wanted: int) -> Iterator[None]:
    """Wait for `wanted` free GPUs, or for all there are, and hide the others from this process."""
    gpus = visible_gpus() if wanted else []
    claimed: list[str] = []
    with ExitStack() as held:
        if gpus:
            # One job gathers at a time, or two could each hold half of what they need.
            with FileLock(LOCKS / "queue"):
                for gpu in cycle(gpus):
                    if gpu not in claimed:
                        with suppress(Timeout):
                            held.enter_context(FileLock(LOCKS / slug(gpu)).acquire(timeout=0.1))
                            claimed.append(gpu)
                    if len(claimed) == min(wanted, len(gpus)):
                        break
            os.environ[VISIBLE] = ",".join(claimed)
        yield
