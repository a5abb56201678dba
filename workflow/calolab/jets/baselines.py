"""Tagging with one observable."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from calolab.errors import CalolabError
from calolab.events.predictions import write_predictions
from calolab.events.splits import rows_of
from calolab.events.table import EventTable
from calolab.jets.grid import GLUON, QUARK
from calolab.jets.observables import measure, measure_rows
from calolab.jets.subset import JETS_AT_ONCE, drawn_rows

FITTED_JETS = 5000


def predict(
    output: Path, observable: str, training: list[Path], tables: list[Path], split: str | None
) -> None:
    """The quark probability by Fisher's discriminant, so the training jets set its direction."""
    known = EventTable(training)
    rows = drawn_rows(known, "train", FITTED_JETS, seed=0)
    values, y = measure_rows(known, rows)[observable], known.column("y")[rows]
    quarks, gluons = values[y == QUARK], values[y == GLUON]
    if not (len(quarks) and len(gluons)):
        raise CalolabError("the training jets are all of one class; add the other to jets.files")
    variance = (quarks.var() + gluons.var()) / 2
    slope = (quarks.mean() - gluons.mean()) / (variance or np.inf)
    middle = (quarks.mean() + gluons.mean()) / 2

    table = EventTable(tables)
    write_predictions(
        output,
        (
            (jets, {"score": expit(slope * (measure(jets)[observable] - middle))})
            for jets in table.batches(rows_of(table, split), JETS_AT_ONCE)
        ),
    )
