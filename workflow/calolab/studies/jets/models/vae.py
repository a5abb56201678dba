"""The write-up's convolutional variational autoencoder."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from calolab.studies.jets.detector.grid import CHANNELS
from calolab.studies.jets.generation.autoencoder import Autoencoder
from calolab.studies.jets.inputs.tensors import log_images
from calolab.studies.jets.settings import Vae
from calolab.training.network import Batch

SIDE = 128


class Model(Autoencoder):
    settings: Vae

    def __init__(self, settings: Vae) -> None:
        super().__init__(settings, (len(CHANNELS), SIDE, SIDE))
        steps = list(pairwise([len(CHANNELS), *settings.widths]))
        side = SIDE >> len(steps)
        deepest = (settings.widths[-1], side, side)
        flat = settings.widths[-1] * side**2

        self.encoder = nn.Sequential()
        for inputs, outputs in steps:
            self.encoder.extend([nn.Conv2d(inputs, outputs, 4, 2, 1), nn.ReLU(inplace=True)])
        self.encoder.extend([nn.Flatten(), nn.Linear(flat, 2 * settings.latent)])

        self.decoder = nn.Sequential(nn.Linear(settings.latent, flat), nn.Unflatten(1, deepest))
        for outputs, inputs in reversed(steps):
            self.decoder.extend(
                [nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), nn.ReLU(inplace=True)]
            )
        self.decoder[-1] = nn.Sigmoid()
        self.to(memory_format=torch.channels_last)

    def images(self, batch: Batch) -> Tensor:
        """(jets, 3, 128, 128) in [0, 1]: a channel saturates at 1 / gain of its own maximum."""
        x = F.interpolate(log_images(batch), (SIDE, SIDE), mode="bilinear")
        peak = x.contiguous().amax(dim=(2, 3), keepdim=True)
        return (x * (self.settings.gain / torch.where(peak > 0, peak, 1))).clamp_(max=1)

    def pixel_weights(self, x: Tensor) -> Tensor:
        return 1 + self.settings.hit_weight * x

    def error(self, rebuilt: Tensor, x: Tensor) -> Tensor:
        """For each jet, mean (1 + 20x)(x̂ − x)²."""
        return (self.pixel_weights(x) * (rebuilt - x).square()).mean(dim=(1, 2, 3))

    def rebuild(self, x: Tensor) -> Tensor:
        mu, _ = self.encoder(x).chunk(2, dim=1)
        return self.decoder(mu)

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """L = error(decoder(μ + σε), x) + β mean KL(N(μ, σ²) ‖ N(0, 1))."""
        x = self.images(batch)
        mu, log_variance = self.encoder(x).float().chunk(2, dim=1)  # (jets, latent) each
        z = mu + (log_variance / 2).exp() * torch.randn_like(mu)
        recon = self.error(self.decoder(z), x).mean()
        kl = (mu.square() + log_variance.exp() - 1 - log_variance).mean() / 2
        return {"loss": recon + self.settings.kl_weight * kl, "recon": recon, "kl": kl}
