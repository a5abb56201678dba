"""One look through the files before any job is planned: their cells, classes and scales."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.formats.named_arrays import ANY_TREE, NoEventsError
from calolab.events.formats.opening import open_arrays
from calolab.events.splits import SPLITS, identity_of
from calolab.events.table import Events
from calolab.studies.custom.inputs.cells import read_map
from calolab.studies.custom.inputs.columns import numbers_in
from calolab.studies.custom.inputs.forms import Forms
from calolab.studies.custom.inputs.labels import is_in_degrees, target_of, truth_of
from calolab.studies.custom.inputs.reader import Reader
from calolab.studies.custom.inputs.scales import scales_of
from calolab.studies.custom.settings import MOST_CELLS, MOST_DIMENSIONS, Custom, Hits
from calolab.studies.custom.survey import Cells, Survey

FEWEST_EVENTS = 200
SAMPLED_EVENTS, SAMPLED_HITS = 2000, 500_000
Labelled = Sequence[tuple[Path, Mapping[str, float | str]]]


def _forms_of(reader: Reader, files: Labelled) -> Iterator[Forms]:
    for path, _ in files:
        with suppress(NoEventsError), open_arrays(path, ANY_TREE, None) as arrays:
            has_names = any(table.names for table in arrays.tables().values())
            if has_names and (forms := reader.forms(path, arrays)).length:
                yield forms


def _dense_cells(forms: Forms, index: int, map_file: Path | None) -> Cells:
    detector = forms.detectors[index]
    columns = detector.roles["energy"]
    shape = detector.array("energy", {c: forms.file.probe(c) for c in columns}).shape[1:]
    if (count := int(np.prod(shape))) > MOST_CELLS:
        raise CalolabError(f"{forms.source}: {detector.energy} has over {MOST_CELLS:,} cells")
    if map_file:  # branches go by the numbers in their names
        numbers = [number for column in columns for number in numbers_in(column.name)[-1:]]
        return read_map(map_file, numbers if len({*numbers}) == count else range(count))
    shape = tuple(length for length in shape if length > 1)
    return Cells(count=count, shape=list(shape) if 1 < len(shape) <= MOST_DIMENSIONS else [])


def _cells(
    reader: Reader, index: int, hits: Hits, files: Labelled, map_file: Path | None
) -> Cells | None:
    if hits.position:
        return None
    if hits.shape:
        return Cells(count=int(np.prod(hits.shape)), shape=hits.shape)
    if hits.is_dense:
        first = (_dense_cells(forms, index, map_file) for forms in _forms_of(reader, files))
        return next(first, Cells(count=1))
    if map_file:
        return read_map(map_file)
    ids = np.empty(0, np.int64)
    for forms in _forms_of(reader, files):
        for parts in forms.chunks({}):
            own = parts[index].hits
            ids = np.union1d(ids, own["cell"][own["energy"] > 0].astype(np.int64))
            if len(ids) > MOST_CELLS:
                raise CalolabError(f"{hits.cell} has over {MOST_CELLS:,} values; name a position")
    return Cells(count=max(len(ids), 1), ids=ids.tolist())


class _Sample:
    """Some training events, from all over the files, and the extent of all."""

    def __init__(self) -> None:
        self.events: Events | None = None
        self.low: dict[str, float] = {}
        self.high: dict[str, float] = {}
        self.seen = 0

    def add(self, events: Events) -> None:
        is_used = (events.columns["split"] == SPLITS.index("train")) & (events.counts > 0)
        if not len(rows := np.flatnonzero(is_used)):
            return
        draws = identity_of([np.arange(self.seen, self.seen + len(rows))])
        events, self.seen = (
            replace(events.take(rows), columns={"draw": draws}),
            self.seen + len(rows),
        )
        for name, values in events.hits.items():
            self.low[name] = min(self.low.get(name, np.inf), float(values.min()))
            self.high[name] = max(self.high.get(name, -np.inf), float(values.max()))
        both = Events.concatenate([events, *filter(None, [self.events])])
        first = both.columns["draw"].argsort()[:SAMPLED_EVENTS]
        self.events = both.take(
            first[: 1 + np.searchsorted(both.counts[first].cumsum(), SAMPLED_HITS)]
        )


def _refuse_unused_labels(settings: Custom, files: Labelled) -> None:
    used = {*settings.select, *(name for each in settings.targets.values() for name in each.names)}
    for name in {name for _, labels in files for name in labels} - used:
        raise CalolabError(
            f"config: custom.files gives the label {name}, which no target names; they name "
            f"{', '.join(sorted(used))}"
        )


def survey(settings: Custom, files: Labelled, maps: Mapping[str, Path], seed: int) -> Survey:
    _refuse_unused_labels(settings, files)
    shared: dict[str, Any] = {"layout": settings.layout, "select": settings.select}
    shared |= {"hits": settings.hits, "event": settings.numbers, "questions": settings.targets}
    cells = [
        _cells(Reader(**shared, cells=[]), index, hits, files, maps.get(hits.map or ""))
        for index, hits in enumerate(settings.detectors)
    ]
    sample, texts, splits = _Sample(), dict[float, str](), Counter[int]()
    left_out = Counter[str]()
    truths: dict[str, list[Array]] = {name: [] for name in settings.targets}
    for path, given in files:
        reader = Reader(**shared, cells=cells, given=dict(given))
        with suppress(NoEventsError), redirect_stdout(io.StringIO()):  # the jobs say it again
            for events in reader.table_of(path, settings.splits, seed):
                if sample.events and events.hits.keys() != sample.events.hits.keys():
                    raise CalolabError(f"{path}: its positions have another number of coordinates")
                sample.add(events)
                splits.update(events.columns["split"].tolist())
                for name, parts in truths.items():
                    parts.append(truth_of(name, events.columns))
        texts |= reader.texts
        left_out += reader.left_out
    if splits.total() < FEWEST_EVENTS:
        selected = " that custom.select takes" * bool(settings.select)
        raise CalolabError(
            f"custom.files hold {splits.total():,} events{selected}; training needs at least "
            f"{FEWEST_EVENTS}, and some thousands to be good"
        )
    if sample.events is None or len(splits) < len(SPLITS):
        raise CalolabError(
            "custom.files give no events with hits to train, validate and test on; check "
            "custom.hits, and that custom.event differs between events"
        )
    truth = {name: np.concatenate(parts) for name, parts in truths.items()}
    questions = settings.targets.items()
    targets = [target_of(name, question, truth[name], texts) for name, question in questions]
    for column, count in Counter(c for t in targets for c in t.all_columns).most_common(1):
        if count > 1:
            raise CalolabError(f"config: custom.targets: two would give the column {column}")
    names = [name for stem in ("x", "extra") for name in sample.low if name.startswith(stem)]
    low, high = ([end[name] for name in names] for end in (sample.low, sample.high))
    embedded = sum(own.count for own in cells if own and own.is_embedded)
    return Survey(
        cells=cells,
        scales=scales_of(sample.events, low, high, len(cells), embedded),
        targets=targets,
        in_degrees=[
            name
            for name, q in questions
            if q.direction and (q.degrees or is_in_degrees(truth[name]))
        ],
        left_out=left_out,
        training_events=splits[SPLITS.index("train")],
    )
