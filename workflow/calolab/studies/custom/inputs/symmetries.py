"""The symmetries that a user names, about the middle of the calorimeter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calolab.events.table import Events
from calolab.studies.custom.settings import Symmetry
from calolab.studies.custom.survey import Survey
from calolab.targets.settings import Direction


def transformed(
    events: Events, symmetries: Sequence[Symmetry], survey: Survey, rng: np.random.Generator
) -> Events:
    """Each event and its true directions, changed at random."""
    turn = rng.uniform(0, 2 * np.pi, len(events)) * ("rotate_z" in symmetries)
    matrices = np.tile(np.eye(3), (len(events), 1, 1))
    matrices[:, 0, 0] = matrices[:, 1, 1] = np.cos(turn)
    matrices[:, 0, 1], matrices[:, 1, 0] = -np.sin(turn), np.sin(turn)
    for row, axis in enumerate("xyz"):
        if f"mirror_{axis}" in symmetries:
            matrices[:, row] *= rng.choice([-1, 1], (len(events), 1))

    axes, middle = survey.scales.axes[:3], np.array(survey.scales.middle[:3])
    place = np.column_stack([events.hits[name] for name in axes]) - middle
    own = matrices[events.owner, : len(axes), : len(axes)]
    place = (np.einsum("hij,hj->hi", own, place) + middle).astype(np.float32)
    columns = dict(events.columns)
    for names in (t.labels for t in survey.targets if isinstance(t, Direction)):
        vectors = np.einsum("eij,je->ie", matrices, [columns[name] for name in names])
        columns |= dict(zip(names, vectors, strict=True))
    return replace(
        events, hits=events.hits | dict(zip(axes, place.T, strict=True)), columns=columns
    )
