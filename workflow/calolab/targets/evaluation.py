"""A study's metrics, from its stored predictions alone."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ImportString

from calolab.errors import CalolabError
from calolab.events.predictions import read_predictions
from calolab.measures.classification import UNKNOWN
from calolab.measures.differences import PerEvent
from calolab.measures.metrics_file import Metric, write_metrics
from calolab.targets.classes.measures import class_measures
from calolab.targets.directions.measures import direction_measures
from calolab.targets.measure import Measure
from calolab.targets.numbers.measures import number_measures
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes, Target

MEASURES: dict[str, Any] = {
    "classes": class_measures,
    "number": number_measures,
    "direction": direction_measures,
}


class Stored(NamedTuple):
    sample: str | None
    """None for the events that were held out of training."""
    model: str
    path: Path
    trained_on: tuple[str, ...] = ()


def measures_of(*targets: Target) -> dict[str, Measure]:
    found = [
        # A name that already begins with the target's keeps it, prefixed or not.
        (name if name.startswith(f"{target.name}_") else target.metric(name), measure)
        for target in targets
        for name, measure in MEASURES[target.kind](target).items()
        if target.metrics is None or name in target.metrics
    ]
    if len(measures := dict(found)) < len(found):
        raise CalolabError("two targets have metrics of one name; make them `prefixed`")
    return measures


class Evaluation(BaseModel):
    """A study with samples or metrics of its own has a subclass."""

    study: str
    targets: list[Target]
    predictions: list[Stored]
    others: dict[str, list[Stored]] = {}
    """The outputs of the study's own jobs."""

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return measures_of(*self.targets)

    @cached_property
    def claimed_measures(self) -> dict[str, Measure]:
        """With any that only claims need."""
        return self.measures

    @cached_property
    def samples(self) -> dict[str, dict[str, Rows]]:
        """By sample and model: the rows of the events that have a label."""
        found: dict[str, dict[str, Rows]] = {}
        classes = [target for target in self.targets if isinstance(target, Classes)]
        for sample, model, path, _ in self.predictions:
            rows = read_predictions(path)
            for target in classes:
                rows = {name: values[rows[target.label] >= 0] for name, values in rows.items()}
            found.setdefault("test" if sample is None else sample, {})[model] = rows
        return found

    def titles(self) -> dict[str, str]:
        return {name: measure.title for name, measure in self.claimed_measures.items()}

    def metrics(self) -> Iterator[Metric]:
        for sample, models in self.samples.items():
            for model, rows in models.items():
                for name, measure in self.measures.items():
                    can_measure = len(rows["event"]) and measure.needs in rows
                    # A sample of one class has no AUC, for example.
                    if can_measure and (estimate := measure.of(rows)) is not UNKNOWN:
                        yield Metric(self.study, sample, model, name, estimate, len(rows["event"]))

    def per_event(self, sample: str, model: str, metric: str) -> PerEvent | None:
        """What a paired comparison takes; None where there can be none."""
        models, measure = self.samples.get(sample, {}), self.claimed_measures.get(metric)
        if not (measure and measure.can_pair and measure.needs in models.get(model, ())):
            return None
        sizes = np.array([len(rows["event"]) for rows in models.values()])
        covers_the_sample = 0 < len(models[model]["event"]) == sizes.max()
        return measure.per_event(models[model]) if covers_the_sample else None


def evaluate(output: Path, kind: ImportString[type[Evaluation]], evaluation: dict) -> None:
    write_metrics(output, kind(**evaluation).metrics())
