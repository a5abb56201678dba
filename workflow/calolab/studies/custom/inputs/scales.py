"""A calorimeter's scales, from some of its training events."""

from collections.abc import Sequence

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.custom.survey import Scales

LEVELS = (0.15, 0.4, 0.65, 0.85, 0.95, 0.99)
OTHER_UNIT = 100  # an axis so much shorter than the longest is not in its unit, as an angle is not
MOST_PITCHES = 30  # in an event's radius: steps lie much closer than any cells
ALIGNED = 0.75  # the showers' mean squared cosine to a beam


def centroids(events: Events, place: Array, weights: Array) -> Array:
    totals = events.sum(weights)[:, None]
    return np.column_stack([events.sum(weights * axis) for axis in place.T]) / totals.clip(1e-300)


def second_moments(events: Events, place: Array, weights: Array) -> Array:
    """(events, D, D), about each event's centroid."""
    offsets = place - centroids(events, place, weights)[events.owner]
    products = (offsets[:, :, None] * offsets[:, None]).reshape(len(place), -1)
    return centroids(events, products, weights).reshape(len(events), *place.shape[1:] * 2)


def _neighbour_distance(events: Events, place: Array) -> float:
    """From an event's hottest hit to the nearest that lies elsewhere."""
    hottest = np.lexsort([-events.hits["energy"], events.owner])[events.offsets[:-1]]
    distance = np.linalg.norm(place - place[hottest][events.owner], axis=1)
    nearest = np.minimum.reduceat(np.where(distance > 1e-6, distance, np.inf), events.offsets[:-1])
    return float(np.median(nearest[nearest < np.inf])) if (nearest < np.inf).any() else 1.0


def _beam(moments: Array) -> list[float] | None:
    axes = np.linalg.eigh(moments)[1][..., -1]
    shares, common = np.linalg.eigh(axes.T @ axes / len(axes))
    beam = common[:, -1] * np.sign(common[np.abs(common[:, -1]).argmax(), -1])
    return beam.tolist() if shares[-1] > ALIGNED else None


def scales_of(
    events: Events, low: Sequence[float], high: Sequence[float], detectors: int, embedded: int
) -> Scales:
    """From events with hits. `low` and `high` are of each axis, and then of each extra."""
    energy = events.hits["energy"].astype(np.float64)
    place, extras = (
        np.array([v for k, v in events.hits.items() if k.startswith(stem)], np.float64)
        .reshape(-1, len(energy))
        .T
        for stem in ("x", "extra")
    )
    extent = np.subtract(high, low)[: place.shape[1]]
    longest = extent.max() or 1.0
    unit = np.where((extent > 0) & (extent < longest / OTHER_UNIT), extent, longest)
    place = place / unit
    squares = np.trace(second_moments(events, place, np.ones_like(energy)), axis1=1, axis2=2)
    radius = float(np.sqrt(np.median(squares)))
    pitch = max(_neighbour_distance(events, place), radius / MOST_PITCHES)
    typical = float(np.median(energy))
    below, centres, above = np.quantile(extras, [0.16, 0.5, 0.84], axis=0).reshape(3, -1)
    spreads = np.where(above > below, (above - below) / 2, extras.std(axis=0))
    return Scales(
        detectors=detectors,
        dimensions=place.shape[1],
        extras=extras.shape[1],
        embedded=embedded,
        energy=typical,
        levels=np.log(np.quantile(energy, LEVELS) / typical).tolist(),
        pitch=(pitch * unit).tolist(),
        size=max(radius / pitch, 1.0),
        low=list(low),
        high=list(high),
        extra_centres=centres.tolist(),
        extra_spreads=np.where(spreads > 0, spreads, 1).tolist(),
        beam=_beam(second_moments(events, place, energy)),
    )
