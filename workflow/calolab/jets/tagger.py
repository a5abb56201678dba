"""What the networks that tell quarks from gluons share."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional as F

from calolab.events.table import Events
from calolab.report.classification import auc
from calolab.training.network import Batch, Network


class Tagger(Network):
    def inputs(self, events: Events) -> Batch:
        raise NotImplementedError

    def logits(self, hits: Batch) -> Tensor:
        """(jets, 2): gluon, quark."""
        raise NotImplementedError

    def batch(self, events: Events) -> Batch:
        labels = events.columns.get("y")
        return self.inputs(events) | ({} if labels is None else {"y": torch.tensor(labels).long()})

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        return {"loss": F.cross_entropy(self.logits(batch), batch["y"])}

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        return {"score": self.logits(batch).softmax(dim=1)[:, 1]}

    def validate(self, batches: Iterable[tuple[int, Batch]]) -> dict[str, float]:
        pairs = [(self.logits(batch).float().cpu(), batch["y"].cpu()) for _, batch in batches]
        logits, labels = (torch.cat(parts) for parts in zip(*pairs, strict=True))
        terms = {"loss": F.cross_entropy(logits, labels).item()}
        area = auc(labels.numpy(), logits.diff(dim=1)[:, 0].numpy()).value
        return terms if math.isnan(area) else terms | {"auc": area}
