"""What the study's networks share: one logit for each event, positive for an electron."""

import torch
from torch import Tensor
from torch.nn import functional

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.training.network import Batch, Network


def shortest_first(table: EventTable, rows: Array) -> Array:
    """So that batches need little padding."""
    return rows[table.counts[rows].argsort(kind="stable")]


def labels(events: Events) -> Batch:
    if "electron" not in events.columns:
        return {}
    return {"electron": torch.tensor(events.columns["electron"], dtype=torch.float32)}


def loss_terms(logits: Tensor, electron: Tensor) -> Batch:
    return {
        "loss": functional.binary_cross_entropy_with_logits(logits, electron),
        "accuracy_pct": 100 * ((logits > 0) == electron).float().mean(),
    }


class ShowerClassifier(Network):
    def logits(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def loss(self, batch: Batch) -> Batch:
        return loss_terms(self.logits(batch), batch["electron"])

    def predict(self, batch: Batch) -> Batch:
        # In double precision, or the surest electrons would all tie at 1.
        return {"score": self.logits(batch).double().sigmoid()}
