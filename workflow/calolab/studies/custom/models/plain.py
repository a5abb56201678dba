"""What a physicist tries first: a calibrated sum, the principal axis, a linear discriminant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from calolab.arrays import Array
from calolab.events.splits import rows_of
from calolab.events.subset import spread_over
from calolab.events.table import Events, EventTable
from calolab.studies.custom.inputs.scales import centroids, second_moments
from calolab.studies.custom.models.linear_start import fit_start
from calolab.studies.custom.survey import Scales
from calolab.targets.directions.sphere import degrees_between
from calolab.targets.objectives import objective_of
from calolab.targets.settings import Classes, Number, Target

EVENTS, HITS = 20_000, 1_000_000
Answerer = Callable[["Shapes"], Array]


class Shapes(NamedTuple):
    sums: Array  # (events, sub-detectors)
    centroid: Array  # (events, D)
    axis: Array  # (events, D), of either sign
    length: Array
    width: Array
    skew: Array  # along `axis`


def shapes_of(events: Events, scales: Scales) -> Shapes:
    energy = events.hits["energy"].astype(np.float64) / scales.energy
    place = np.column_stack([events.hits[name] for name in scales.axes])
    place = (place - np.array(scales.middle)) / scales.pitch
    centroid = centroids(events, place, energy)
    variances, axes = np.linalg.eigh(second_moments(events, place, energy))
    along = ((place - centroid[events.owner]) * axes[events.owner, :, -1]).sum(axis=1)
    kinds = range(scales.detectors)
    return Shapes(
        np.column_stack([events.sum(energy * (events.hits["detector"] == k)) for k in kinds]),
        centroid,
        axes[..., -1],
        variances[:, -1],
        variances[:, :-1].sum(axis=1),
        events.sum(energy * along**3),
    )


def _discriminant(known: Shapes, truth: Array, count: int) -> Answerer:
    """Fisher's, on the shower's depth, length and width, and the sub-detectors' shares."""

    def inputs(shapes: Shapes) -> Array:
        sizes = np.log(np.column_stack([shapes.length, shapes.width]).clip(min=0) + 0.1)
        shares = shapes.sums / shapes.sums.sum(axis=1, keepdims=True).clip(min=1e-30)
        return np.column_stack([shapes.centroid, sizes, shares[:, 1:]])

    given, members = inputs(known), np.eye(count)[truth]
    counts = members.sum(axis=0).clip(min=0.5)
    means = members.T @ given / counts[:, None]
    slopes = np.linalg.pinv(np.cov((given - means[truth]).T), rtol=1e-9) @ means.T
    offsets = np.log(counts) - (means * slopes.T).sum(axis=1) / 2
    return lambda shapes: inputs(shapes) @ slopes + offsets


def _calibrated_sum(known: Shapes, truth: Array) -> Answerer:
    """A constant for each sub-detector, with the least mean relative error."""
    ratios = known.sums / np.exp(truth)
    weights = np.ones(len(truth))
    for _ in range(30):
        root = np.sqrt(weights)[:, None]
        constants = np.linalg.lstsq(ratios * root, root)[0]
        weights = 1 / (np.abs(ratios @ constants - 1)[:, 0] + 1e-3)
    return lambda shapes: np.log((shapes.sums @ constants).clip(min=1e-6))


def _linear(known: Shapes, truth: Array, inputs: Answerer) -> Answerer:
    weights = fit_start(inputs(known), truth)
    return lambda shapes: inputs(shapes) @ weights[:-1] + weights[-1]


def _principal_axis(known: Shapes, truth: Array) -> Answerer:
    """Which way it points is decided by the rule that does best on the training events.

    Where the hits' coordinates are not the direction's own, a linear map of the axis or of the
    centroid does better, and is taken.
    """
    usual = truth.mean(axis=0)
    common = np.linalg.eigh(known.axis.T @ known.axis)[1][:, -1]

    def pointed(sign_of: Answerer) -> Answerer:
        return lambda shapes: shapes.axis * np.where(sign_of(shapes) < 0, -1, 1)[:, None]

    along_common = pointed(lambda shapes: shapes.axis @ common)
    choices = [_linear(known, truth, along_common), _linear(known, truth, lambda s: s.centroid)]
    if known.axis.shape[1] == 3:
        choices += [
            pointed(lambda shapes: shapes.axis @ usual),
            pointed(lambda shapes: shapes.skew),
            pointed(lambda shapes: (shapes.axis * shapes.centroid).sum(axis=1)),
        ]
    return min(choices, key=lambda choice: degrees_between(choice(known), truth).mean())


def _answerer(target: Target, known: Shapes, truth: Array) -> Answerer:
    if isinstance(target, Classes):
        return _discriminant(known, truth, len(target.names))
    if not isinstance(target, Number):
        return _principal_axis(known, truth)
    if target.positive:
        return _calibrated_sum(known, truth)
    return _linear(known, truth, lambda shapes: np.column_stack([shapes.sums, shapes.centroid]))


def fit(
    training: EventTable, targets: list[Target], scales: Scales
) -> Callable[[Events], dict[str, Array]]:
    rows = rows_of(training, "train")
    enough = int(np.clip(HITS / (training.counts.mean() + 1), 500, EVENTS))
    events = training.take(spread_over(rows, enough))
    known, objectives = shapes_of(events, scales), [objective_of(target) for target in targets]
    answerers = [
        _answerer(target, known, objective.truth(events.columns))
        for target, objective in zip(targets, objectives, strict=True)
    ]

    def predict(events: Events) -> dict[str, Array]:
        shapes, pairs = shapes_of(events, scales), zip(objectives, answerers, strict=True)
        return {k: v for own, answer in pairs for k, v in own.columns(answer(shapes)).items()}

    return predict
