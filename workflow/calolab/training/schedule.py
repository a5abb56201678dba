"""The learning rate and the events of each step, as functions of the step alone.

That is what lets a resumed training end with the same weights as one left alone.
"""

import math

import numpy as np

from calolab.arrays import Array
from calolab.seeds import stream
from calolab.settings import Training

BATCHES_SORTED_TOGETHER = 32


def learning_rate(settings: Training, step: int) -> float:
    done = step / settings.steps
    decay = {
        "constant": 1.0,
        "cosine": (1 + math.cos(math.pi * done)) / 2,
        "stairs": 0.1 ** ((done >= 8 / 12) + (done >= 11 / 12)),  # COCO's "1x" schedule
    }[settings.schedule]
    return settings.lr * decay * min(1, (step + 1) / (settings.warmup_steps + 1))


class BatchOrder:
    """Shuffled epochs of full batches; with `lengths`, each batch holds events of like length."""

    def __init__(self, rows: Array, batch_size: int, seed: int, lengths: Array | None = None):
        self.rows, self.seed, self.lengths = rows, seed, lengths
        self.batch_size = min(batch_size, len(rows))
        self.per_epoch = len(rows) // self.batch_size
        self.epoch, self.batches = -1, np.empty(0)

    def __getitem__(self, step: int) -> Array:
        epoch, position = divmod(step, self.per_epoch)
        if epoch != self.epoch:
            self.epoch, self.batches = epoch, self._shuffle(epoch)
        return self.batches[position]

    def _shuffle(self, epoch: int) -> Array:
        rng = stream(self.seed, "epoch", epoch)
        rows = rng.permutation(self.rows)[: self.per_epoch * self.batch_size]
        if self.lengths is not None:
            pool = np.arange(len(rows)) // (BATCHES_SORTED_TOGETHER * self.batch_size)
            rows = rows[np.lexsort((self.lengths[rows], pool))]
        return rng.permutation(rows.reshape(self.per_epoch, self.batch_size))
