"""A straight-line fit as a network, importable by the processes that tests start."""

import sys
import threading
from pathlib import Path

import numpy as np
import torch

from calolab.events.table import EventTable, write_events
from calolab.settings import Training
from calolab.training.loop import Trainer
from calolab.training.network import Network
from support import make_events


class Line(Network):
    def __init__(self, dropout=0.0, **changes):
        defaults = {"architecture": "line", "lr": 0.05, "steps": 300, "batch_size": 32}
        super().__init__(Training(**defaults | changes))
        torch.manual_seed(0)
        self.layers = torch.nn.Sequential(torch.nn.Dropout(dropout), torch.nn.Linear(1, 1))
        self.seen = set()

    def batch(self, events):
        self.seen.update(events.columns["split"].tolist())
        x = torch.tensor(events.sum(events.hits["x"]), dtype=torch.float32)[:, None]
        return {"x": x, "y": torch.tensor(events.columns["y"], dtype=torch.float32)[:, None]}

    def predict(self, batch):
        return {"y": self.layers(batch["x"])[:, 0]}

    def loss(self, batch):
        return {"loss": (self.layers(batch["x"]) - batch["y"]).square().mean()}


def line_table(path, validation_sign=1):
    rng = np.random.default_rng(0)
    hits = [rng.normal(size=n) / 3 for n in rng.integers(1, 20, 1000)]
    split = np.resize([0, 0, 0, 1, 2], 1000)
    y = 2 * np.array([event.sum() for event in hits]) + 1 + 0.1 * rng.normal(size=1000)
    y[split == 1] *= validation_sign
    write_events(path, [make_events({"x": hits}, y=y, split=split)])
    return EventTable([path])


def train_with_dropout(folder, die_after=None):
    """Prints a line after `die_after` steps, and waits there to be killed."""
    network = Line(dropout=0.2, steps=100, validations=5, warmup_steps=5)
    trainer = Trainer(network, EventTable([folder / "events"]), 1, folder / "checkpoint.pt")

    def wait(*_):
        if trainer.state.step == die_after:
            print("kill me", flush=True)
            sys.stdin.read()

    network.register_forward_hook(wait)
    return trainer.fit(), network.state_dict()


def second_process_fails():
    if torch.distributed.get_rank() == 1:
        raise MemoryError("the second card is full")
    threading.Event().wait()


if __name__ == "__main__":
    train_with_dropout(Path(sys.argv[1]), int(sys.argv[2]))
