"""A network's answers for test events that another readout would have given."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.events.cells import only_hits, sum_per_cell
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable, offsets_of
from calolab.seeds import stream
from calolab.studies.antineutron.detector.grid import CELLS
from calolab.training.model_file import read_model

MOST_EVENTS, EVENTS_AT_ONCE = 5000, 1000
NOISE_HITS, NOISE_GEV = 200, (0.0005, 0.0015)


def _scaled(events: Events, factor: float) -> Events:
    hits = events.hits | {"energy": factor * events.hits["energy"]}
    return Events(events.offsets, hits, events.columns)


def _noisier(events: Events) -> Events:
    rng, places = stream(int(events.columns["event"][0]), "noise"), events.offsets[1:]
    places = np.repeat(places, NOISE_HITS)
    cell = np.insert(events.hits["cell"], places, rng.integers(CELLS, size=len(places)))
    energy = np.insert(events.hits["energy"], places, rng.uniform(*NOISE_GEV, len(places)))
    longer = Events(offsets_of(events.counts + NOISE_HITS), {}, events.columns)
    return sum_per_cell(longer, cell, energy, CELLS)


CONDITIONS: dict[str, Callable[[Events], Events]] = {
    "unchanged": lambda events: events,
    "energies 10% lower": lambda events: _scaled(events, 0.9),
    "energies 10% higher": lambda events: _scaled(events, 1.1),
    "threshold 2 MeV": lambda events: only_hits(events, events.hits["energy"] > 0.002),
    "threshold 5 MeV": lambda events: only_hits(events, events.hits["energy"] > 0.005),
    f"{NOISE_HITS} more noise hits of 0.5 to 1.5 MeV": _noisier,
}


def predict_changed(output: Path, model: Path, tables: list[Path]) -> None:
    """Predictions with one more column, `condition`."""
    network, table = read_model(model), EventTable(tables)
    rows = rows_of(table, "test")[:MOST_EVENTS]

    def answers() -> Iterator[tuple[Events, dict[str, Array]]]:
        for condition, change in CONDITIONS.items():
            for events in map(change, table.batches(rows, EVENTS_AT_ONCE)):
                name = {"condition": np.full(len(events), condition)}
                yield events, network.predict_events(events) | name

    write_predictions(output, answers())
