"""A network applied to many events, in batches of like length, which need little padding."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch

from calolab.apply.task import Predictor
from calolab.arrays import Array
from calolab.events.table import Events
from calolab.settings import Device
from calolab.training.device import choose_device
from calolab.training.jobs import infer
from calolab.training.network import Network

HITS_AT_ONCE = 100_000  # with the padding
MOST_WORKERS = 4  # each holds a batch in memory


def _batches(counts: Array, most: int) -> Iterator[Array]:
    waiting = np.argsort(-counts, kind="stable")
    while len(waiting):
        batch, waiting = np.split(waiting, [np.clip(HITS_AT_ONCE // counts[waiting[0]], 1, most)])
        yield batch


@contextmanager
def _workers(device: torch.device) -> Iterator[ThreadPoolExecutor]:
    """A batch for each core: these networks' operations are too small to share among cores."""
    threads = torch.get_num_threads()
    workers = min(threads, MOST_WORKERS) if device.type == "cpu" else 1
    try:
        with (
            torch.backends.cudnn.flags(enabled=True),  # the workers race to restore these
            ThreadPoolExecutor(workers, "", torch.set_num_threads, (threads // workers,)) as pool,
        ):
            yield pool
    finally:
        torch.set_num_threads(threads)


def predictor_of(network: Network, device: Device) -> Predictor:
    network = network.to(choose_device(device))

    def predict(events: Events) -> dict[str, Array]:
        batches = list(_batches(events.counts, network.events_at_once))
        with _workers(network.device) as pool:
            parts = list(pool.map(lambda rows: infer(network, events.take(rows)), batches))
        back = np.concatenate(batches).argsort()
        return {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}

    return predict
