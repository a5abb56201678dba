"""What the training loop asks of a network."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.settings import Training

Batch = dict[str, Tensor]


class Network(nn.Module):
    """A model file defines one subclass, named `Model`, built from its settings alone."""

    def __init__(self, settings: Training) -> None:
        super().__init__()
        self.settings = settings

    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        """Learn any scaling from the training events, and keep it in buffers."""

    def calibrate(self, table: EventTable, validation_rows: Array) -> None:
        """After training: fit any uncertainties to the validation events, in buffers."""

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        """Change a whole training batch at random, before it is shared among processes."""
        return events

    def batch(self, events: Events) -> Batch:
        """Inputs, and labels where there are any, on the CPU. Images stay sparse here."""
        raise NotImplementedError

    def loss(self, batch: Batch) -> dict[str, Tensor]:
        """Means over the batch. `loss` is minimised, and the others are recorded."""
        raise NotImplementedError

    def predict(self, batch: Batch) -> dict[str, Tensor]:
        """One row per event, from the inputs alone."""
        raise NotImplementedError

    def outputs(self, batch: Batch) -> dict[str, Tensor]:
        """What must depend on the input, or the training has failed. Rows are compared."""
        return self.predict(batch)

    def validation_terms(self, batch: Batch) -> dict[str, Tensor]:
        """Means over the batch. The weights with the lowest `score`, else `loss`, are kept."""
        return self.loss(batch)

    def validate(self, batches: Iterable[tuple[int, Batch]]) -> dict[str, float]:
        """The terms over batches of the given sizes. Override it for one that is not a mean."""
        sums: dict[str, float] = defaultdict(float)
        events = 0
        for size, batch in batches:
            events += size
            for name, value in self.validation_terms(batch).items():
                sums[name] += size * float(value)
        return {name: total / events for name, total in sums.items()}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.loss(batch)

    @property
    def events_at_once(self) -> int:
        """How many events one device predicts together."""
        return self.settings.batch_size

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def batch_on_device(self, events: Events) -> Batch:
        return {name: tensor.to(self.device) for name, tensor in self.batch(events).items()}
