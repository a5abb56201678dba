"""What predicting asks of a study. Each has a subclass, `Task` in its task.py."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import awkward as ak
import numpy as np

from calolab.apply.doubts import Doubt
from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.branches import Branches, events_of, in_pieces, stored_names
from calolab.events.checks import Source
from calolab.events.root import ENTRIES_PER_CHUNK
from calolab.events.table import Events
from calolab.paths import PACKAGE, as_typed
from calolab.settings import Device, Layout
from calolab.training.model_card import read_card

if TYPE_CHECKING:
    from calolab.training.network import Network

Predictor = Callable[[Events], dict[str, Array]]
"""From any number of events that have hits, one value for each of them in every column."""

ARRAYS = "the input"


class StudyTask:
    """Built from the study's section of the config. Importing one does not import torch."""

    study: ClassVar[str]
    shipped: ClassVar[str]
    branches: ClassVar[Branches]

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings, self.seed = settings, seed

    @property
    def layout(self) -> Layout:
        return self.settings.layout

    def with_layout(self, layout: Layout) -> Self:
        return type(self)(self.settings.model_copy(update={"layout": layout}), self.seed)

    def read(self, path: Path) -> Iterator[Events]:
        """As the file has them, without labels."""
        raise NotImplementedError

    def standard_hits(self, source: Source, raw: Events) -> Events:
        """As in the event table."""
        raise NotImplementedError

    def doubts(self) -> list[Doubt]:
        raise NotImplementedError

    def made_up_hits(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        """The branches of one plausible event in this layout, with some cells hit twice."""
        raise NotImplementedError

    def predictor(self, model: Path, device: Device) -> Predictor:
        from calolab.apply.networks import predictor_of

        return predictor_of(self.network(model), device)

    def network(self, model: Path) -> Network:
        from calolab.training.model_file import load_network

        return load_network(model)

    def hit_network(self, model: Path) -> Network:
        if (architecture := read_card(model)["settings"]["architecture"]) != "hitnet":
            raise CalolabError(f"{model} holds no hit network: its architecture is {architecture}")
        return self.network(model)

    def model_file(self, given: Path | None) -> Path:
        """The shipped model, or the given one once it is clear that it is this study's."""
        shipped = PACKAGE / "shipped" / f"{self.study}_{self.shipped}.safetensors"
        path = as_typed(given) if given else shipped
        if (study := read_card(path)["study"]) != self.study:
            raise CalolabError(f"{path} is a model of {study}, not of {self.study}")
        return path

    def read_arrays(self, given: Any, tell: Callable[[str], None]) -> Iterator[Events]:
        """From a record array, or a mapping of arrays, with the branches of a file."""
        is_mapping = isinstance(given, Mapping)
        names = list(given) if is_mapping else ak.fields(given)
        stored = stored_names(ARRAYS, self.branches, self.layout, names, map(str, names))
        arrays = {name: _awkward(theirs, given[theirs]) for name, theirs in stored.items()}
        if len(lengths := {len(values) for values in arrays.values()}) > 1:
            listed = ", ".join(f"{stored[name]} {len(arrays[name])}" for name in arrays)
            raise CalolabError(f"{ARRAYS}: its branches have unequal numbers of events: {listed}")
        for start in range(0, lengths.pop(), ENTRIES_PER_CHUNK):
            chunk = {name: arrays[name][start : start + ENTRIES_PER_CHUNK] for name in arrays}
            yield from in_pieces(events_of(ARRAYS, chunk, self.branches.per_hit, start))


class CellTask(StudyTask):
    """For a calorimeter whose reader needs no setting but the layout."""

    converter: ModuleType

    def read(self, path: Path) -> Iterator[Events]:
        return self.converter.read_raw(path, self.layout, labelled=False)

    def standard_hits(self, source: Source, raw: Events) -> Events:
        return self.converter.standard_hits(source, raw, self.layout)


def _awkward(name: str, values: Any) -> Any:
    if not isinstance(values, Iterable):
        raise CalolabError(f"{ARRAYS}: {name} must be an array with one entry per event")
    # uproot's NumPy form of a list per event is an array of objects.
    jagged = isinstance(values, np.ndarray) and values.dtype == object
    return ak.from_iter(values) if jagged else ak.Array(values)


def task_of(study: str, config: Any) -> StudyTask:
    return import_module(f"calolab.{study}.task").Task(getattr(config, study), config.seed)
