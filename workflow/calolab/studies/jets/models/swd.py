"""The write-up's sliced-Wasserstein autoencoder of jet images."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from calolab.arrays import Array
from calolab.events.subset import spread_over
from calolab.events.table import Events, EventTable
from calolab.studies.jets.detector.grid import CHANNELS, SIDE, hits_of
from calolab.studies.jets.generation.autoencoder import SlicedAutoencoder
from calolab.studies.jets.inputs.tensors import image_tensors, in_gev, log_images
from calolab.studies.jets.settings import Swd
from calolab.training.network import Batch

THRESHOLD_QUANTILE = 0.01


class Model(SlicedAutoencoder):
    threshold_gev: Tensor

    def __init__(self, settings: Swd) -> None:
        super().__init__(settings, (len(CHANNELS), SIDE, SIDE))
        self.register_buffer("threshold_gev", torch.zeros(len(CHANNELS), 1, 1))
        steps = list(pairwise([len(CHANNELS), *settings.widths]))
        side = SIDE >> len(steps)  # 125 → 62 → 31 → 15 → 7
        flat = settings.widths[-1] * side**2

        self.encoder = nn.Sequential()
        for inputs, outputs in steps:
            # ReLU and max pooling commute, and this order does a quarter of the work.
            self.encoder.extend([nn.Conv2d(inputs, outputs, 3, 1, 1), nn.MaxPool2d(2), nn.ReLU()])
        self.encoder.extend([nn.Flatten(), nn.Linear(flat, settings.latent)])

        self.decoder = nn.Sequential(
            nn.Linear(settings.latent, flat), nn.Unflatten(1, (settings.widths[-1], side, side))
        )
        for level, (outputs, inputs) in reversed(list(enumerate(steps))):
            self.decoder.extend(
                [nn.ReLU(), nn.Upsample(SIDE >> level), nn.Conv2d(inputs, outputs, 3, 1, 1)]
            )
        if settings.start_empty:
            # Random outputs outweigh a jet's pixels, and a short training goes on undoing them.
            for parameter in self.decoder[-1].parameters():
                nn.init.zeros_(parameter)
        # A jet's pixels are far smaller than one step's change of a bias. Unscaled, the quickest
        # way to a low loss is to switch off the decoder's ReLUs, which then never recover.
        self.encoder.register_forward_pre_hook(lambda _, inputs: inputs[0] * settings.gain)
        self.decoder.register_forward_hook(lambda _, inputs, image: image / settings.gain)
        self.to(memory_format=torch.channels_last)

    def images(self, batch: Batch) -> Tensor:
        return log_images(batch)

    def error(self, rebuilt: Tensor, x: Tensor) -> Tensor:
        """For each jet, Σ (x̂ − x)²."""
        return (rebuilt - x).square().sum(dim=(1, 2, 3))

    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        super().fit_preprocessing(table, training_rows)
        logs = image_tensors(table.take(spread_over(training_rows)))["log"]
        for channel, gev in enumerate(in_gev(logs).numpy().T):
            lit = gev[gev > 0]
            softest = np.quantile(lit, THRESHOLD_QUANTILE) if len(lit) else np.inf
            self.threshold_gev[channel] = float(softest)

    def as_jets(self, images: Tensor) -> Events:
        """The decoder leaves no pixel at zero, so it gets the thresholds that the data had."""
        gev = in_gev(images)
        return hits_of(torch.where(gev < self.threshold_gev, 0, gev).contiguous().cpu().numpy())
