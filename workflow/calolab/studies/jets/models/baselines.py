"""Tagging with one observable."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.subset import drawn_rows
from calolab.events.table import Events, EventTable
from calolab.studies.jets.detector.grid import GLUON, QUARK
from calolab.studies.jets.evaluation.observables import measure, measure_rows

FITTED_JETS = 5000


def fit(training: EventTable, observable: str) -> Callable[[Events], dict[str, Array]]:
    """The quark probability by Fisher's discriminant, so the training jets set its direction."""
    rows = drawn_rows(training, "train", FITTED_JETS, seed=0)
    values, y = measure_rows(training, rows)[observable], training.column("y")[rows]
    quarks, gluons = values[y == QUARK], values[y == GLUON]
    if not (len(quarks) and len(gluons)):
        raise CalolabError("the training jets are all of one class; add the other to jets.files")
    variance = (quarks.var() + gluons.var()) / 2
    slope = (quarks.mean() - gluons.mean()) / (variance or np.inf)
    middle = (quarks.mean() + gluons.mean()) / 2
    return lambda jets: {"score": expit(slope * (measure(jets)[observable] - middle))}
