"""Networks and events for the anti-neutron tests."""

from functools import cache

import numpy as np

from calolab.config import load_config, merge
from calolab.events.table import EventTable, write_events
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.evaluation.metrics import MEASURES
from calolab.studies.antineutron.models.baselines import cell_directions
from calolab.targets.directions.sphere import angles, degrees_between, unit_vectors
from calolab.training.network import Start, seeded_network
from support import make_events


@cache
def rows_in(preset):
    return load_config({"preset": preset}).antineutron.models


def network_of(name, preset="smoke", start_from=None, **changes):
    settings = merge(rows_in(preset)[name].model_dump(), changes)
    return seeded_network("antineutron", settings, 1, "cpu", start_from and Start(start_from))


def random_events(counts):
    rng = np.random.default_rng(0)
    cells = [rng.choice(grid.CELLS, count, replace=False) for count in counts]
    phi, theta = angles(cell_directions()[rng.choice(grid.CELLS, len(counts))])
    return make_events(
        {"cell": cells, "energy": [10 ** rng.uniform(-3.3, 0, count) for count in counts]},
        true_phi=phi,
        true_theta=theta,
        true_momentum=rng.uniform(0.2, 1.2, len(counts)),
    )


def shower_table(path, phi, theta):
    """The same round showers for training and for validation; a brighter one is a faster n̄."""
    phi, theta = np.tile(phi, 2), np.tile(theta, 2)
    momentum = np.tile(np.linspace(0.4, 1.1, len(phi) // 2), 2)
    apart = degrees_between(unit_vectors(phi, theta)[:, None], cell_directions())
    cells = [np.flatnonzero(degrees < 10) for degrees in apart]
    energy = [p**2 * np.exp(-d[c] / 3) for p, d, c in zip(momentum, apart, cells, strict=True)]
    labels = {"true_phi": phi, "true_theta": theta, "true_momentum": momentum}
    split = np.repeat([0, 1], len(phi) // 2)
    write_events(path, [make_events({"cell": cells, "energy": energy}, split=split, **labels)])
    return EventTable([path])


def measured(rows):
    return {name: each.of(rows) for name, each in MEASURES.items() if each.needs in rows}
