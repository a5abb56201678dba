"""The paper's TransformerClassifier (its Section 3.1): hits in, electron probability out."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from calolab.events.table import Events
from calolab.models.target_network import TargetNetwork
from calolab.studies.herd.detector.cubes import CENTRES_CM, INDICES
from calolab.studies.herd.settings import ELECTRON, Transformer
from calolab.targets.classes.head import ClassHead
from calolab.training.network import Batch

# Inputs are scaled to [0, 1] over fixed ranges: the detector, and 10 MeV to 1 TeV in a cube.
UNIT_POSITIONS = (CENTRES_CM - CENTRES_CM.min(axis=0)) / np.ptp(CENTRES_CM, axis=0)
LG_LOWEST_GEV, DECADES = -2, 5

# (8, 7497): each cube's image under the reflections in x, y and z. Cubes are numbered in
# lexical order, so sorting the reflected ones pairs them up.
MIRRORED = np.array([np.lexsort((INDICES * signs).T[::-1]) for signs in product((1, -1), repeat=3)])


def sine_encoding(position: Tensor, width: int) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / width)), and PE(pos, 2i + 1) its cosine."""
    frequency = 10_000 ** -(torch.arange(0, width, 2, device=position.device) / width)
    phase = position[..., None] * frequency
    return torch.stack([phase.sin(), phase.cos()], dim=-1).flatten(-2)  # (..., width)


class Model(TargetNetwork):
    settings: Transformer

    def __init__(self, settings: Transformer) -> None:
        super().__init__(settings, [ClassHead(ELECTRON, outputs=1)])
        self.embedding = nn.Linear(4, settings.width)
        self.encoder = nn.ModuleList(
            nn.TransformerEncoderLayer(
                settings.width,
                settings.heads,
                settings.feedforward,
                settings.dropout,
                batch_first=True,
            )
            for _ in range(settings.layers)
        )
        self.classifier = nn.Linear(settings.width, 1)

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        if not self.settings.mirror:
            return events
        image = rng.integers(len(MIRRORED), size=len(events))[events.owner]
        return replace(events, hits=events.hits | {"cell": MIRRORED[image, events.hits["cell"]]})

    def inputs(self, events: Events) -> Batch:
        """Hits go in by falling energy, padded to the batch's longest event.

        Past `max_hits`, they are thinned evenly along that order. Those left keep their ranks, so
        the network still sees the halo, and how many hits there were.
        """
        energy, counts = events.hits["energy"], events.counts[:, None]
        lengths = counts.clip(max=self.settings.max_hits or len(CENTRES_CM))
        slot = np.arange(max(lengths.max(), 1))
        rank, filled = slot * counts // lengths.clip(1), slot < lengths  # (batch, hits)
        chosen = np.lexsort((-energy, events.owner))[(events.offsets[:-1, None] + rank)[filled]]

        tokens = np.zeros((*rank.shape, 4), np.float32)
        tokens[filled, :3] = UNIT_POSITIONS[events.hits["cell"][chosen]]
        tokens[filled, 3] = ((np.log10(energy[chosen]) - LG_LOWEST_GEV) / DECADES).clip(0, 1)
        filled[:, 0] = True  # an event with no hits gets one token of zeros to attend to
        arrays = {"tokens": tokens, "rank": rank, "padding": ~filled}
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

    def head_outputs(self, batch: Batch) -> Tensor:
        tokens, padding = batch["tokens"], batch["padding"]  # (batch, hits, 4), (batch, hits)
        width = self.settings.width
        x = self.embedding(tokens) * math.sqrt(width)  # (batch, hits, width)
        x = x + sine_encoding(batch["rank"], width)
        for layer in self.encoder:
            x = layer(x, src_key_padding_mask=padding)
        mean = x.masked_fill(padding[..., None], 0).sum(dim=1) / (~padding).sum(dim=1)[:, None]
        return self.classifier(mean)  # (batch, 1): the electron's logit
