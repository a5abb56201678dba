"""Giving the jobs that run side by side on one machine a GPU each."""

import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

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


def _try_to_lock(path: Path, held: ExitStack) -> bool:
    with ExitStack() as attempt, suppress(BlockingIOError):
        fcntl.flock(attempt.enter_context(path.open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        held.push(attempt.pop_all())
        return True
    return False


@contextmanager
def claim_gpus(wanted: int) -> Iterator[None]:
    """Wait for `wanted` free GPUs, or for all there are, and hide the others from this process."""
    gpus = visible_gpus() if wanted else []
    claimed: list[str] = []
    with ExitStack() as held:
        if gpus:
            LOCKS.mkdir(parents=True, exist_ok=True)
            # One job gathers at a time, or two could each hold half of what they need.
            with (LOCKS / "queue").open("w") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                while len(claimed) < min(wanted, len(gpus)):
                    free = (g for g in gpus if _try_to_lock(LOCKS / f"{slug(g)}.lock", held))
                    if gpu := next(free, None):
                        claimed.append(gpu)
                    else:
                        time.sleep(0.5)
            os.environ[VISIBLE] = ",".join(claimed)
        yield
