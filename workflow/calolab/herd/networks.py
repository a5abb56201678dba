"""Applying a network to events that hold anything from no hit to thousands."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.settings import Device
from calolab.training.device import choose_device
from calolab.training.jobs import infer
from calolab.training.model_file import load_network


def by_length(function: Callable[[Events], Array], events: Events, size: int) -> Array:
    """One row for each event, in order, from batches of like lengths, which need little padding."""
    order = events.counts.argsort(kind="stable")
    parts = [function(events.take(order[i : i + size])) for i in range(0, len(order), size)]
    return np.concatenate(parts)[order.argsort()]


def load_score(path: Path, device: Device) -> Callable[[Events], Array]:
    network = load_network(path).to(choose_device(device))
    return lambda events: by_length(
        lambda some: infer(network, some)["score"], events, network.events_at_once
    )
