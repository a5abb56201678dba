"""An autoencoder on the test split: all that metrics and figures need of it, in one folder.

predictions.parquet has each event's errors, pictures.npz some images and their averages, and
draws.npz, for a sliced-Wasserstein model, its SWD and the floor of that in each of many batches.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from calolab.arrays import Array
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.progress import Progress
from calolab.seeds import derive
from calolab.settings import Device
from calolab.studies.jets.generation.autoencoder import (
    IMAGES_AT_ONCE,
    Autoencoder,
    SlicedAutoencoder,
)
from calolab.studies.jets.generation.sliced_wasserstein import sliced_wasserstein
from calolab.studies.jets.models import latent_generator
from calolab.training.device import choose_device
from calolab.training.model_file import read_model

SHOWN_PER_CLASS, SHOWN_GENERATED, DRAWS = 4, 16, 200


def swd_draws(
    z: Tensor, autoencoder: SlicedAutoencoder, generator: latent_generator.Model | None
) -> dict[str, list[float]]:
    """At the batch sizes of training. A floor is between two batches of one distribution."""
    draws = defaultdict(list)
    for _ in range(DRAWS):
        shuffled = z[torch.randperm(len(z))]
        real = shuffled[: autoencoder.settings.batch_size]
        normal = torch.randn_like(real)
        pairs = {"swd": (real, normal), "swd_floor": (torch.randn_like(real), normal)}
        if generator is not None:
            size = min(generator.settings.batch_size, max(len(z) // 2, 1))
            pairs["generator_swd"] = (generator.latents(size), shuffled[:size])
            pairs["generator_swd_floor"] = (shuffled[-size:], shuffled[:size])
        for name, pair in pairs.items():
            draws[name].append(sliced_wasserstein(*pair, autoencoder.settings.directions).item())
    return draws


def generated_images(generator: latent_generator.Model) -> Tensor:
    parts = generator.latents(DRAWS).split(IMAGES_AT_ONCE)
    return torch.cat([generator.autoencoder.decoder(part) for part in parts])


@torch.inference_mode()
def _reconstruct(output: Path, network: Any, table: EventTable) -> None:
    generator = network if isinstance(network, latent_generator.Model) else None
    autoencoder: Autoencoder = network.autoencoder if generator else network
    rows, labels = rows_of(table, "test"), table.column("y")
    shown = np.concatenate([rows[labels[rows] == y][:SHOWN_PER_CLASS] for y in np.unique(labels)])
    x = autoencoder.images(autoencoder.batch_on_device(table.take(shown)))
    pictures: dict[str, Any] = {"inputs": x, "rebuilt": autoencoder.rebuild(x)}
    pictures |= {"mean_input": 0, "mean_rebuilt": 0, "labels": torch.tensor(labels[shown])}
    latents, progress = [], Progress(len(rows), "images")

    def errors() -> Iterator[tuple[Events, dict[str, Array]]]:
        for done, events in enumerate(table.batches(rows, IMAGES_AT_ONCE)):
            progress.update(done * IMAGES_AT_ONCE)
            x = autoencoder.images(autoencoder.batch_on_device(events))
            if isinstance(autoencoder, SlicedAutoencoder):
                latents.append(autoencoder.encoder(x))
                rebuilt = autoencoder.decoder(latents[-1])
            else:
                rebuilt = autoencoder.rebuild(x)
            pictures["mean_input"] += x.sum(dim=0) / len(rows)
            pictures["mean_rebuilt"] += rebuilt.sum(dim=0) / len(rows)
            yield events, {k: v.cpu().numpy() for k, v in autoencoder.compare(rebuilt, x).items()}

    output.mkdir()
    write_predictions(output / "predictions.parquet", errors())
    draws: dict[str, Any] = {}
    if isinstance(autoencoder, SlicedAutoencoder):
        draws |= swd_draws(torch.cat(latents), autoencoder, generator)
    if generator is not None:
        images = generated_images(generator)
        pictures |= {"generated": images[:SHOWN_GENERATED], "mean_generated": images.mean(dim=0)}
        draws["negative_pixels_pct"] = (100 * (images < 0).float().mean(dim=(1, 2, 3))).tolist()
    np.savez(output / "draws.npz", **draws)
    np.savez(output / "pictures.npz", **{k: v.cpu().numpy() for k, v in pictures.items()})


def reconstruct(output: Path, model: Path, tables: list[Path], seed: int, device: Device) -> None:
    network = read_model(model).to(choose_device(device))
    torch.manual_seed(derive(seed, "reconstruct"))
    _reconstruct(output, network, EventTable(tables))
