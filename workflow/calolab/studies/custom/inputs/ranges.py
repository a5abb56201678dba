"""What tells events that a model knows from those in other units, or with another origin."""

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.measures.ranges import Quantity, deposit, hottest_hit
from calolab.studies.custom.survey import Scales

MARGIN = 0.25  # of the extent of the training events' hits
ENERGY, POSITION = "check the energies' unit", "check the positions' unit, origin and order"


def about_events(events: Events, scales: Scales) -> dict[str, Array]:
    """Their `deposit`, their `spread` in pitches, and the share of hits `beyond` the known."""
    counts, beyond = events.counts.clip(min=1), np.zeros(events.offsets[-1], bool)
    names, variance = [*scales.axes, *scales.extra_names], np.zeros(len(events))
    for name, low, high in zip(names, scales.low, scales.high, strict=True):
        room = MARGIN * (high - low) + 1e-5 * abs(high)
        beyond |= (events.hits[name] < low - room) | (events.hits[name] > high + room)
    for name, middle, pitch in zip(scales.axes, scales.middle, scales.pitch, strict=True):
        place = (events.hits[name].astype(np.float64) - middle) / pitch
        variance += events.sum(place**2) / counts - (events.sum(place) / counts) ** 2
    spread = np.sqrt(variance.clip(min=0))
    return {"deposit": deposit(events), "spread": spread, "beyond": events.sum(beyond) / counts}


def _spread(events: Events) -> Array:
    """That of one hit, or of several in one place, says nothing."""
    return np.where(events.columns["spread"] > 1e-3, events.columns["spread"], np.nan)


def _beyond(events: Events) -> Array:
    return events.columns["beyond"]


QUANTITIES = (
    Quantity(
        "beyond",
        "the share of hits far from any in training",
        _beyond,
        f"{POSITION}, and the extras' units",
        (None, 1),
        allowance=0.1,
        refused_share=0.25,
    ),
    Quantity("spread", "the hits' spread in cells", _spread, POSITION, (0.7, 1.4), 0, 0.25),
    Quantity("deposit", "the energy", deposit, ENERGY, (0.7, 1.2), 0, 0.15),
    Quantity("hottest", "the hottest hit", hottest_hit, ENERGY, (0.7, 1.2), 0, 0.15),
)
