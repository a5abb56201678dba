"""The second stage of a sliced-Wasserstein model: training its generator."""

from pathlib import Path
from typing import Any

from calolab.events.table import EventTable
from calolab.settings import Device
from calolab.training.jobs import seeded_network
from calolab.training.loop import Trainer
from calolab.training.model_file import load_network, save_network


def train(
    output: Path,
    settings: dict[str, Any],
    autoencoder: Path,
    tables: list[Path],
    seed: int,
    device: Device,
) -> None:
    """The model file holds the generator and its autoencoder."""
    network = seeded_network("jets", settings, seed, device)
    network.get_submodule("autoencoder").load_state_dict(load_network(autoencoder).state_dict())
    checkpoint = output.with_name("checkpoint.pt")
    history = Trainer(network, EventTable(tables), seed, checkpoint).fit()
    save_network(output, "jets", network, history)
