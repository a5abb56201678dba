"""The second stage of `sparse_swd`: training its generator of outlines."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable, write_events
from calolab.files import SCRATCH_PREFIX
from calolab.jets.models.sparse_swd import Model
from calolab.jets.subset import JETS_AT_ONCE
from calolab.settings import Device
from calolab.training.jobs import seeded_network
from calolab.training.loop import Trainer
from calolab.training.model_file import load_network, save_network


def train(
    output: Path,
    settings: dict[str, Any],
    cascade: Path,
    tables: list[Path],
    seed: int,
    device: Device,
) -> None:
    """The model file holds the generator and its cascade."""
    network, table = seeded_network("jets", settings, seed, device), EventTable(tables)
    assert isinstance(network, Model)
    network.cascade.load_state_dict(load_network(cascade).state_dict())
    rows = np.concatenate([rows_of(table, split) for split in ("train", "validation")])
    outlines = [network.outlines_of(jets) for jets in table.batches(rows, JETS_AT_ONCE)]
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=output.parent) as folder:
        write_events(path := Path(folder) / "outlines.arrow", [Events.concatenate(outlines)])
        checkpoint = output.with_name("checkpoint.pt")
        history = Trainer(network, EventTable([path]), seed, checkpoint).fit()
    save_network(output, "jets", network, history)
