"""A sample of jets against as many test jets, measured jet by jet.

A row has `generated` (0 for a test jet), the observables, the scores of two classifiers that
never saw it, and its distances to the nearest training jets and the nearest of its own sample.
If the generator knows classes, it also has `y` and a `quark_score`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xgboost
from scipy.stats import rankdata

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.predictions import write_predictions
from calolab.events.splits import SPLITS, rows_of
from calolab.events.subset import drawn_rows
from calolab.events.table import Events, EventTable, write_events
from calolab.files import SCRATCH_PREFIX
from calolab.seeds import derive, stream
from calolab.settings import Device
from calolab.studies.jets.detector.grid import JETS_AT_ONCE
from calolab.studies.jets.evaluation.neighbours import coarse, nearest_distances
from calolab.studies.jets.evaluation.observables import measure_rows
from calolab.studies.jets.settings import MIN_JUDGED_JETS, FixedGraphSage, Judge
from calolab.training.loop import Trainer
from calolab.training.network import seeded_network

PARTS = 10
"""Each sample is dealt into so many parts, of which the classifiers' folds are made."""
TREE_FOLDS, NETWORK_FOLDS = 5, 2
TREES = {"objective": "binary:logistic", "max_depth": 4, "learning_rate": 0.1}


@dataclass(frozen=True)
class Side:
    """One of the two samples."""

    table: EventTable
    rows: Array

    def batches(self) -> Iterator[Events]:
        return self.table.batches(self.rows, JETS_AT_ONCE)

    def parts(self, rng: np.random.Generator) -> Array:
        """The jets of one collision share their pile-up, so they stay together."""
        known = "collision" in self.table.chunks[0].columns
        group = self.table.column("collision")[self.rows] if known else self.rows
        distinct, index = np.unique(group, return_inverse=True)
        return rng.permutation(len(distinct))[index] % PARTS


def out_of_fold(part: Array, folds: int, scores_of: Callable[[Array], Array]) -> Array:
    """`scores_of(held_out)` learns from the other jets. Ranks put the folds on one scale."""
    scores = np.zeros(len(part))
    for fold in np.unique(part % folds):
        held_out = part % folds == fold
        scores[held_out] = (rankdata(scores_of(held_out)) - 0.5) / held_out.sum()
    return scores


def tree_scores(observables: Array, generated: Array, part: Array, trees: int) -> Array:
    def scores_of(held_out: Array) -> Array:
        known = xgboost.DMatrix(observables[~held_out], generated[~held_out])
        return xgboost.train(TREES, known, trees).inplace_predict(observables[held_out])

    return out_of_fold(part, TREE_FOLDS, scores_of)


def class_scores(sides: list[Side], observables: Array, trees: int) -> dict[str, Array]:
    """Where both samples have classes: each jet's, and its score by trees of the test jets."""
    if not all("y" in side.table.chunks[0].columns for side in sides):
        return {}
    y = [side.table.column("y")[side.rows] for side in sides]
    tagger = xgboost.train(TREES, xgboost.DMatrix(observables[: len(y[0])], y[0]), trees)
    return {"y": np.concatenate(y), "quark_score": tagger.inplace_predict(observables)}


def network_scores(
    sides: list[Side],
    generated: Array,
    part: Array,
    settings: FixedGraphSage,
    seed: int,
    device: Device,
    scratch: Path,
) -> Array:
    def labelled(split: Array) -> Iterator[Events]:
        start = 0
        for jets in (jets for side in sides for jets in side.batches()):
            rows = slice(start, start + len(jets))
            yield replace(jets, columns={"y": generated[rows], "split": split[rows]})
            start = rows.stop

    def scores_of(held_out: Array) -> Array:
        split = np.full(len(part), SPLITS.index("train"))
        split[part < NETWORK_FOLDS] = SPLITS.index("validation")
        split[held_out] = SPLITS.index("test")
        write_events(scratch, labelled(split))
        table = EventTable([scratch])
        network = seeded_network("jets", settings.model_dump(), derive(seed, "judge"), device)
        Trainer(network, table, seed).fit()
        batches = table.batches(rows_of(table, "test"), JETS_AT_ONCE)
        return np.concatenate([network.predict_events(jets)["score"] for jets in batches])

    return out_of_fold(part, NETWORK_FOLDS, scores_of)


def neighbour_distances(sides: list[Side], table: EventTable) -> dict[str, Array]:
    towers = [np.vstack([coarse(jets) for jets in side.batches()]) for side in sides]
    training = map(coarse, table.batches(rows_of(table, "train"), JETS_AT_ONCE))
    nearest, second = nearest_distances(np.vstack(towers), training).T
    # Within its own sample, a jet's nearest is itself.
    own = [
        nearest_distances(t, np.array_split(t, 1 + len(t) // JETS_AT_ONCE))[:, 1] for t in towers
    ]
    return {"nearest_train": nearest, "second_train": second, "nearest_own": np.concatenate(own)}


def judge(
    output: Path,
    sample: Path | None,
    tables: list[Path],
    settings: Judge,
    seed: int,
    device: Device,
) -> None:
    """With no `sample`, training jets take its place: that gives each measure's floor."""
    table = EventTable(tables)
    source, split = (table, "train") if sample is None else (EventTable([sample]), None)
    count = min(settings.events, len(rows_of(table, "test")), len(rows_of(source, split)))
    if count < MIN_JUDGED_JETS:
        raise CalolabError(f"{count} test jets are too few to judge a generator; give more jets")
    sides = [
        Side(table, drawn_rows(table, "test", count, seed)),
        Side(source, drawn_rows(source, split, count, seed)),
    ]
    generated = np.repeat(np.array([0, 1], np.int8), count)
    part = np.concatenate([side.parts(stream(seed, "folds", i)) for i, side in enumerate(sides)])

    measured = [measure_rows(side.table, side.rows) for side in sides]
    found = {name: np.concatenate([side[name] for side in measured]) for name in measured[0]}
    observables = np.stack(list(found.values()), axis=1)
    found["classifier"] = tree_scores(observables, generated, part, settings.trees)
    found |= class_scores(sides, observables, settings.trees)
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=output.parent) as folder:
        scratch = Path(folder) / "both.arrow"
        found["hit_classifier"] = network_scores(
            sides, generated, part, settings.hit_classifier, seed, device, scratch
        )
    found |= neighbour_distances(sides, table)
    rows = Events(np.zeros(2 * count + 1, np.int64), {}, {"generated": generated})
    write_predictions(output, [(rows, found)])
