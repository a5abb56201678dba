"""From the truth as a file has it to targets, and to their labels."""

import re
from collections.abc import Mapping

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import Source, refuse
from calolab.events.table import Events
from calolab.progress import announce
from calolab.studies.custom.settings import FIRST_TEXT_CODE, Question, code_of
from calolab.studies.custom.survey import Survey
from calolab.targets.directions.sphere import unit_vectors
from calolab.targets.settings import Classes, Direction, Number, Target

MOST_CLASSES, FEWEST_IN_A_CLASS = 50, 20
ROUNDING = 1e-5
ORDER = "a direction's angles are [theta, phi], in that order"


def truth_of(name: str, columns: Mapping[str, Array]) -> Array:
    """(events, components)"""
    keys = [key for index in range(3) if (key := f"{name}:{index}") in columns]
    return np.column_stack([columns[key] for key in keys]).astype(np.float64)


def _number(truth: Array) -> Array:
    return truth[:, 0] if truth.shape[1] == 1 else np.linalg.norm(truth, axis=1)


def _class_codes(truth: Array) -> Array:
    """A fraction is the same class in 32 bits and in 64."""
    return np.where(truth % 1 == 0, truth, truth.astype(np.float32))


def _classes(name: str, truth: Array, texts: Mapping[float, str]) -> Classes:
    codes, counts = np.unique(_class_codes(truth), return_counts=True)
    key = f"config: custom.targets.{name}"
    if len(codes) > MOST_CLASSES:
        raise CalolabError(
            f"{key} has {len(codes):,} classes, over {MOST_CLASSES}; is it a number?"
        )
    names = [
        texts[code]
        if code >= FIRST_TEXT_CODE
        else str(int(code) if code % 1 == 0 else np.float32(code))
        for code in codes.tolist()
    ]
    if len(codes) < 2:
        raise CalolabError(f"{key}: every event is of the class {names[0]}; it takes two or more")
    if counts.min() < FEWEST_IN_A_CLASS:
        raise CalolabError(
            f"{key}: the class {names[counts.argmin()]} has {counts.min()} events, and needs "
            f"{FEWEST_IN_A_CLASS}; add some, or keep the others alone with custom.select"
        )
    if codes.max() < FIRST_TEXT_CODE:
        values = tuple(map(float, names))
        return Classes(name=name, label=f"true_{name}", names=tuple(names), values=values)
    for each in names:  # they become the titles of columns, and their cells
        if not re.fullmatch(r"\w[\w .+-]{0,39}|-\d+", each):
            raise CalolabError(f"{key}: a class is named {each!r}; use letters, digits and . + -")
    return Classes(name=name, label=f"true_{name}", names=tuple(sorted(names)))


def is_in_degrees(truth: Array) -> bool:
    return (
        truth.shape[1] == 2 and (np.abs(truth) > np.pi * np.array([1, 2]) + ROUNDING).any().item()
    )


def target_of(name: str, question: Question, truth: Array, texts: Mapping[float, str]) -> Target:
    if question.class_:
        return _classes(name, truth[:, 0], texts)
    key = f"config: custom.targets.{name}"
    if truth.max() >= FIRST_TEXT_CODE and truth.max() in texts:
        raise CalolabError(f"{key} must be a number, and some are {texts[truth.max()]!r}")
    if not np.ptp(truth if question.direction else _number(truth), axis=0).any():
        raise CalolabError(f"{key} is the same in every event, so there is nothing to learn")
    if question.direction:
        if truth.shape[1] == 1:
            raise CalolabError(f"{key}: a direction is [x, y, z] or [theta, phi]")
        if truth.shape[1] == 2 and truth[:, 0].min() < 0:
            raise CalolabError(f"{key}: θ is negative in some events; {ORDER}")
        return Direction(name=name, labels=(f"true_{name}_x", f"true_{name}_y", f"true_{name}_z"))
    values = _number(truth)
    positive = bool(values.min() > 0)
    typical = float(np.median(values) if positive else values.std())
    return Number(name=name, label=f"true_{name}", positive=positive, typical=typical)


def _directions(source: Source, raw: Events, name: str, truth: Array, in_degrees: bool) -> Array:
    if truth.shape[1] == 2:
        theta, phi = (np.radians(truth) if in_degrees else truth).T
        why = f"θ of {name} is {{}}; {ORDER}"
        refuse(source, raw, False, (theta < 0) | (theta > np.pi + ROUNDING), truth[:, 0], why)
        return unit_vectors(phi, theta)
    length = np.linalg.norm(truth, axis=1)
    refuse(source, raw, False, length == 0, length, f"{name} has a length of {{}}, so no direction")
    return truth / length[:, None]


def labels_of(source: Source, raw: Events, survey: Survey) -> dict[str, Array]:
    labels: dict[str, Array] = {}
    for target in survey.targets:
        truth, name = truth_of(target.name, raw.columns), target.name
        if isinstance(target, Direction):
            vectors = _directions(source, raw, name, truth, name in survey.in_degrees)
            labels |= dict(zip(target.labels, vectors.T, strict=True))
        elif isinstance(target, Number):
            labels[target.label] = values = _number(truth)
            why = f"{name} is {{}}, and positive in all the events to train on"
            refuse(source, raw, False, target.positive & (values <= 0), values, why)
        else:
            matches = _class_codes(truth) == _class_codes(np.array([*map(code_of, target.names)]))
            labels[target.label] = np.where(matches.any(axis=1), matches.argmax(axis=1), -1)
            if others := int((labels[target.label] < 0).sum()):
                announce(f"{source}: {others:,} events of another {name} count in no metric")
    return labels
