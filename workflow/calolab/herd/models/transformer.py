"""The paper's TransformerClassifier (its Section 3.1): hits in, electron probability out."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.events.table import Events
from calolab.herd.detector import CENTRES_CM
from calolab.herd.settings import Transformer
from calolab.training.network import Batch, Network

# Inputs are scaled to [0, 1] over fixed ranges: the detector, and 10 MeV to 1 TeV in a cube.
UNIT_POSITIONS = (CENTRES_CM - CENTRES_CM.min(axis=0)) / np.ptp(CENTRES_CM, axis=0)
LG_LOWEST_GEV, DECADES = -2, 5


def sine_encoding(length: int, width: int, device: torch.device) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / width)), and PE(pos, 2i + 1) its cosine."""
    frequency = 10_000 ** -(torch.arange(0, width, 2, device=device) / width)
    phase = torch.arange(length, device=device)[:, None] * frequency
    return torch.stack([phase.sin(), phase.cos()], dim=-1).flatten(1)  # (length, width)


class Model(Network):
    settings: Transformer

    def __init__(self, settings: Transformer) -> None:
        super().__init__(settings)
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

    def batch(self, events: Events) -> Batch:
        """Hits go in by falling energy, padded to the batch's longest event."""
        owner, energy = events.owner, events.hits["energy"]
        order = np.lexsort((-energy, owner))
        rank = np.arange(len(owner)) - events.offsets[owner]
        # An event with no hits gets one token of zeros, so that there is something to attend to.
        lengths = events.counts.clip(1, self.settings.max_hits)
        kept = rank < lengths[owner]
        order, slots = order[kept], (owner[kept], rank[kept])

        tokens = np.zeros((len(events), lengths.max(), 4), np.float32)
        tokens[..., :3][slots] = UNIT_POSITIONS[events.hits["cell"][order]]
        tokens[..., 3][slots] = ((np.log10(energy[order]) - LG_LOWEST_GEV) / DECADES).clip(0, 1)
        padding = np.arange(lengths.max()) >= lengths[:, None]
        batch = {"tokens": torch.from_numpy(tokens), "padding": torch.from_numpy(padding)}
        if "electron" in events.columns:
            batch["electron"] = torch.tensor(events.columns["electron"], dtype=torch.float32)
        return batch

    def logits(self, batch: Batch) -> Tensor:
        tokens, padding = batch["tokens"], batch["padding"]  # (batch, hits, 4), (batch, hits)
        width = self.settings.width
        x = self.embedding(tokens) * math.sqrt(width)  # (batch, hits, width)
        x = x + sine_encoding(x.shape[1], width, x.device)
        for layer in self.encoder:
            x = layer(x, src_key_padding_mask=padding)
        mean = x.masked_fill(padding[..., None], 0).sum(dim=1) / (~padding).sum(dim=1)[:, None]
        return self.classifier(mean).squeeze(1).float()  # (batch,)

    def loss(self, batch: Batch) -> Batch:
        logits, electron = self.logits(batch), batch["electron"]
        return {
            "loss": functional.binary_cross_entropy_with_logits(logits, electron),
            "accuracy_pct": 100 * ((logits > 0) == electron).float().mean(),
        }

    def predict(self, batch: Batch) -> Batch:
        # In double precision, or the surest electrons would all tie at 1.
        return {"score": self.logits(batch).double().sigmoid()}
