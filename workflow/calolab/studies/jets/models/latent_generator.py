"""The write-up's generator: a perceptron from noise to a frozen autoencoder's latent space."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from calolab.events.table import Events
from calolab.studies.jets.generation.autoencoder import SlicedAutoencoder
from calolab.studies.jets.generation.generator import Generator
from calolab.studies.jets.generation.sliced_wasserstein import sliced_wasserstein
from calolab.studies.jets.settings import LatentGenerator
from calolab.training.model_file import build_model
from calolab.training.network import Batch


class Model(Generator):
    settings: LatentGenerator

    def __init__(self, settings: LatentGenerator) -> None:
        super().__init__(settings)
        autoencoder = build_model("jets", settings.autoencoder.model_dump())
        assert isinstance(autoencoder, SlicedAutoencoder)
        self.autoencoder = autoencoder.requires_grad_(False)
        self.transport = nn.Sequential()
        for pair in pairwise([settings.noise, *settings.widths, settings.autoencoder.latent]):
            self.transport.extend([nn.Linear(*pair), nn.ReLU()])
        del self.transport[-1]

    def latents(self, count: int) -> Tensor:
        """G(ε) for ε ~ N(0, I), as (count, latent). Drawn on the CPU, ε is the same anywhere."""
        return self.transport(torch.randn(count, self.settings.noise).to(self.device))

    def sample(self, count: int, label: int | None) -> Events:
        return self.autoencoder.as_jets(self.autoencoder.decoder(self.latents(count)))

    def batch(self, events: Events) -> Batch:
        return self.autoencoder.batch(events)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """L = SWD(G(ε), encoder(x))."""
        z = self.autoencoder.encoder(self.autoencoder.images(batch))
        directions = self.settings.autoencoder.directions
        return {"loss": sliced_wasserstein(self.latents(len(z)), z, directions)}

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        return self.autoencoder.predict(batch)

    def outputs(self, batch: Batch) -> dict[str, Tensor]:
        count = len(self.autoencoder.images(batch))
        return {"generated image": self.autoencoder.decoder(self.latents(count))}
