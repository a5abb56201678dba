"""Training a network and applying it, for any study."""

from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from calolab.arrays import Array
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.progress import Progress
from calolab.seeds import derive
from calolab.settings import Device
from calolab.training.device import choose_device
from calolab.training.loop import Trainer
from calolab.training.model_file import build_network, load_network, save_network
from calolab.training.network import Network
from calolab.training.team import work_together


def seeded_network(
    study: str, settings: dict[str, Any], seed: int, device: Device, start_from: Path | None = None
) -> Network:
    """`start_from` holds some of its weights, such as a pre-trained backbone's."""
    torch.manual_seed(derive(seed, "weights"))
    network = build_network(study, settings)
    if start_from is not None:
        network.load_state_dict(network.state_dict() | safetensors.torch.load_file(start_from))
    return network.to(choose_device(device))


def train(
    output: Path,
    study: str,
    settings: dict[str, Any],
    tables: list[Path],
    seed: int,
    device: Device,
    start_from: Path | None = None,
) -> None:
    """On all the GPUs that the job was given."""
    processes = torch.cuda.device_count() if choose_device(device).type == "cuda" else 1
    work = partial(fit_and_save, output, study, settings, tables, seed, device, start_from)
    work_together(processes, "nccl", work)


def fit_and_save(
    output: Path,
    study: str,
    settings: dict[str, Any],
    tables: list[Path],
    seed: int,
    device: Device,
    start_from: Path | None = None,
) -> None:
    """What each process of a training runs."""
    network = seeded_network(study, settings, seed, device, start_from)
    torch.set_num_threads(network.settings.threads)
    # Not a declared output: Snakemake would delete that after a kill.
    checkpoint = output.with_name("checkpoint.pt")
    table = EventTable(tables)
    trainer = Trainer(network, table, seed, checkpoint)
    history = trainer.fit()
    if trainer.team.leads:
        network.calibrate(table, rows_of(table, "validation"))
        save_network(output, study, network, history)


def infer(network: Network, events: Events) -> dict[str, Array]:
    """In full float32 on any device."""
    with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        predicted = network.predict(network.batch_on_device(events))
    return {name: values.cpu().numpy() for name, values in predicted.items()}


def predict(
    output: Path, model: Path, tables: list[Path], split: str | None, device: Device
) -> None:
    network, table = load_network(model).to(choose_device(device)), EventTable(tables)
    rows = rows_of(table, split)
    progress, size = Progress(len(rows), "events"), network.events_at_once
    torch.manual_seed(0)  # for networks that sample

    def predicted(done: int, events: Events) -> tuple[Events, dict[str, Array]]:
        progress.update(done * size)
        return events, infer(network, events)

    write_predictions(output, (predicted(*pair) for pair in enumerate(table.batches(rows, size))))
