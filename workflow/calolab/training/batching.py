"""A network applied to many events, in batches of like length, which need little padding."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch

from calolab.arrays import Array
from calolab.events.table import Events

HITS_AT_ONCE = 100_000  # with the padding
MOST_WORKERS = 4  # each holds a batch in memory


def batches_by_length(counts: Array, most: int) -> Iterator[Array]:
    waiting = np.argsort(-counts, kind="stable")
    while len(waiting):
        size = np.clip(HITS_AT_ONCE // max(counts[waiting[0]], 1), 1, most)
        batch, waiting = np.split(waiting, [size])
        yield batch


@contextmanager
def _workers(device: torch.device) -> Iterator[ThreadPoolExecutor]:
    """A batch for each core: these networks' operations are too small to share among cores."""
    threads = torch.get_num_threads()
    workers = min(threads, MOST_WORKERS) if device.type == "cpu" else 1
    try:
        with (
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),  # full float32
            ThreadPoolExecutor(workers, "", torch.set_num_threads, (threads // workers,)) as pool,
        ):
            yield pool
    finally:
        torch.set_num_threads(threads)


def in_batches(
    function: Callable[[Events], dict[str, torch.Tensor]],
    events: Events,
    most: int,
    device: torch.device,
) -> dict[str, Array]:
    """The function's rows, in the order of the events."""

    def rows_of(batch: Array) -> dict[str, Array]:
        with torch.inference_mode():
            return {name: v.cpu().numpy() for name, v in function(events.take(batch)).items()}

    batches = list(batches_by_length(events.counts, most))
    with _workers(device) as pool:
        parts = list(pool.map(rows_of, batches))
    back = np.concatenate(batches).argsort()
    return {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}
