"""The write-up's sliced-Wasserstein autoencoder of MNIST digits."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from calolab.events.table import Events
from calolab.studies.jets.generation.autoencoder import SlicedAutoencoder
from calolab.studies.jets.inputs.mnist import SIDE
from calolab.studies.jets.settings import MnistSwd
from calolab.training.network import Batch


class Model(SlicedAutoencoder):
    def __init__(self, settings: MnistSwd) -> None:
        super().__init__(settings, (1, SIDE, SIDE))
        steps = list(pairwise([1, *settings.widths]))
        side = SIDE >> len(steps)  # 28 → 14 → 7
        flat = settings.widths[-1] * side**2

        self.encoder = nn.Sequential()
        for inputs, outputs in steps:
            self.encoder.extend([nn.Conv2d(inputs, outputs, 3, 2, 1), nn.ReLU()])
        self.encoder.extend([nn.Flatten(), nn.Linear(flat, settings.latent)])

        self.decoder = nn.Sequential(
            nn.Linear(settings.latent, flat), nn.Unflatten(1, (settings.widths[-1], side, side))
        )
        for outputs, inputs in reversed(steps):
            self.decoder.extend([nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1), nn.ReLU()])
        self.decoder[-1] = nn.Sigmoid()
        self.to(memory_format=torch.channels_last)

    def batch(self, events: Events) -> Batch:
        """Digits are small enough to travel dense."""
        ink = torch.zeros(len(events), SIDE**2)
        ink.numpy()[events.owner, events.hits["pixel"]] = events.hits["ink"]
        return {"ink": ink}

    def images(self, batch: Batch) -> Tensor:
        return batch["ink"].view(-1, 1, SIDE, SIDE)

    def error(self, rebuilt: Tensor, x: Tensor) -> Tensor:
        """For each digit, mean (x̂ − x)²."""
        return (rebuilt - x).square().mean(dim=(1, 2, 3))
