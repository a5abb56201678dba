"""Each form in which people store hits, read as lists of hits for each event."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import awkward as ak
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import check_readable, whole_numbers
from calolab.events.formats.branches import (
    COUNTER,
    ENTRIES_PER_CHUNK,
    HITS_PER_CHUNK,
    ROWS_PER_CHUNK,
    events_of,
    flat_numbers,
    has_fixed_size,
    without_stale_tails,
)
from calolab.events.formats.row_per_hit import events_of_rows
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout
from calolab.studies.custom.inputs.columns import Column, Columns
from calolab.studies.custom.inputs.truth import refuse_other_order, truth_in
from calolab.studies.custom.settings import Hits

NUMBERS = ("run", "event")
Block = Mapping[Column, Any]


class Detector:
    """An entry of `hits`, in one file. Its hits are `energy`, `cell` or `x0`…, and `extra0`…."""

    def __init__(self, file: Columns, hits: Hits, is_alone: bool) -> None:
        self.file, self.hits = file, hits
        self.roles: dict[str, list[Column]] = {}
        for role, name, key in [
            ("energy", hits.energy, "energy"),
            *((f"extra{index}", name, "extras") for index, name in enumerate(hits.extras)),
        ]:
            key = f"custom.hits.{key}"
            self.roles[role] = file.matching(name, key) if hits.is_dense else [file.find(name, key)]
        self.energy = self.roles["energy"][0]
        self.probe: Any = file.probe(self.energy) if file.length(self.energy) else None
        self.counter = file.within(self.energy.table, COUNTER) if is_alone else None
        if count := hits.count or (is_alone and COUNTER in file.renamed and COUNTER):
            self.counter = file.find(count, "custom.hits.count")
        if hits.position:
            axes = file.components(hits.position, "custom.hits.position")
            if self.probe is not None and len(hits.position) == 1:
                is_vector = file.probe(axes[0]._replace(element=None)).ndim > self.probe.ndim
                axes = axes if is_vector else [file.find(hits.position[0], "custom.hits.position")]
            self.roles |= {f"x{index}": [axis] for index, axis in enumerate(axes)}
        elif hits.cell:
            self.roles["cell"] = [file.find(hits.cell, "custom.hits.cell")]

    @property
    def columns(self) -> list[Column]:
        return [column for own in self.roles.values() for column in own]

    @property
    def has_rows(self) -> bool:
        return not self.hits.is_dense and self.probe is not None and self.probe.ndim == 1

    def array(self, role: str, block: Block) -> Array:
        """(events, …), with a place for every cell."""
        try:
            parts = [ak.to_numpy(block[column], allow_missing=False) for column in self.roles[role]]
            if len(parts) == 1:
                return np.asarray(parts[0], np.float32)
            return np.column_stack([part.reshape(len(part), -1) for part in parts]).astype("f4")
        except (ValueError, TypeError) as error:
            raise CalolabError(
                f"{self.file.source}: {self.roles[role][0]} is not one number for every cell; "
                "if it lists hits, name their position or cell in custom.hits"
            ) from error

    def _from_arrays(self, block: Block, start: int) -> Events:
        arrays = {role: self.array(role, block) for role in self.roles}
        arrays = {role: values.reshape(len(values), -1) for role, values in arrays.items()}
        if len({values.shape for values in arrays.values()}) > 1:
            raise CalolabError(f"{self.file.source}: the extras need the shape of {self.energy}")
        self.width, lit = arrays["energy"].shape[1], arrays["energy"] != 0
        hits = {str(self.roles[role][0]): values[lit] for role, values in arrays.items()}
        entry = start + np.arange(len(lit))
        events = Events(offsets_of(lit.sum(axis=1)), hits, {"entry": entry})
        check_readable(self.file.source, events)
        events = self.by_role(events)
        return replace(events, hits=events.hits | {"cell": np.nonzero(lit)[1]})

    def by_role(self, events: Events) -> Events:
        hits = {role: events.hits[str(own[0])] for role, own in self.roles.items()}
        return replace(events, hits=hits)

    def from_block(self, block: Block, start: int) -> Events:
        if self.hits.is_dense:
            return self._from_arrays(block, start)
        arrays = {str(column): block[column] for column in self.columns}
        counted = {COUNTER: block[self.counter]} if self.counter else {}
        events = events_of(self.file.source, arrays | counted, list(arrays), start)
        if has_fixed_size(block[self.energy]) and not self.counter:
            without_stale_tails(self.file.source, [str(self.energy)], events)
        return self.by_role(events)


class Forms:
    """One file's events: for each chunk, every sub-detector's hits, and the events' own columns."""

    def __init__(self, file: Columns, hits: Sequence[Hits], event: Sequence[str], layout: Layout):
        self.file, self.source, self.layout = file, file.source, layout
        self.detectors = [Detector(file, each, is_alone=len(hits) == 1) for each in hits]
        self.has_rows, self.without_rows = self.detectors[0].has_rows, 0
        self.event = dict(zip(NUMBERS[2 - len(event) :], event, strict=True))
        self.numbers = {ours: file.find(name, "custom.event") for ours, name in self.event.items()}
        self.columns = list(dict.fromkeys(c for each in self.detectors for c in each.columns))
        first = self.columns[0]
        self.length = file.length(first)
        for column in (*self.columns, *self.numbers.values()):
            if (length := file.length(column)) != self.length:
                raise CalolabError(
                    f"{self.source}: {column} has {length:,} rows, but {first} has {self.length:,}"
                )
        if self.has_rows and not event:
            raise CalolabError(
                f"{self.source} has a row for each hit; name the event number as custom.event"
            )
        if event and self.length and not self.has_rows and self.detectors[0].probe.ndim == 1:
            numbers = ak.to_numpy(file.probe(self.numbers["event"]))
            if (numbers[1:] == numbers[:-1]).any():
                raise CalolabError(
                    f"{self.source} has several rows for an event; name their position or cell "
                    "in custom.hits"
                )
        if len({each.has_rows for each in self.detectors}) > 1:
            raise CalolabError(f"{self.source}: some of custom.hits have a row for each, some not")

    def _blocks(self, columns: Iterable[Column], size: int) -> Iterator[Block]:
        streams = {column: self.file.pieces(column, size) for column in dict.fromkeys(columns)}
        for pieces in zip(*streams.values(), strict=True):
            yield dict(zip(streams, pieces, strict=True))

    def _by_event(self, own: Mapping[str, Column]) -> Iterator[list[Events]]:
        probes = (each.probe for each in self.detectors)
        values = sum(
            len(each.roles["energy"]) * ak.count(probe, axis=None) / len(probe)
            for each, probe in zip(self.detectors, probes, strict=True)
            if probe is not None
        )
        size, done = int(np.clip(4 * HITS_PER_CHUNK / (values + 1), 8, ENTRIES_PER_CHUNK)), 0
        counters = filter(None, (each.counter for each in self.detectors))
        for block in self._blocks([*self.columns, *own.values(), *counters], size):
            first, *others = (each.from_block(block, done) for each in self.detectors)
            columns = {name: self.file.label(c, block[c]) for name, c in own.items()}
            yield [replace(first, columns=first.columns | columns), *others]
            done += len(first)

    def _by_row(self, own: Mapping[str, Column]) -> Iterator[list[Events]]:
        # A label may have a hit's name, so the hits' get a space until they are grouped.
        per_hit = {f"{column} ": column for column in self.columns}
        named = {**per_hit, **own}

        def rows(names: Iterable[str]) -> Iterator[dict[str, Array]]:
            wanted = {name: named[name] for name in names}
            for block in self._blocks(wanted.values(), ROWS_PER_CHUNK):
                yield {
                    name: flat_numbers(self.source, str(column), block[column], False)
                    if name in per_hit
                    else self.file.label(column, block[column])
                    for name, column in wanted.items()
                }

        layout = self.layout.model_copy(update={"branches": self.event})
        numbers = list(self.numbers)
        for events in events_of_rows(self.source, rows, [*named], [*per_hit], numbers, layout):
            events = replace(events, hits={name[:-1]: v for name, v in events.hits.items()})
            yield [each.by_role(events) for each in self.detectors]

    def chunks(self, labels: Mapping[str, Column]) -> Iterator[list[Events]]:
        """The first sub-detector's events carry the columns."""
        if not self.length:
            return
        file, main, own = self.file, self.columns[0].table, dict(self.numbers)
        apart: dict[str, dict[str, Column]] = {}
        for name, column in labels.items():
            if column._replace(element=None) in self.columns:
                raise CalolabError(f"{self.source}: {column} is of the hits, and so no truth")
            is_beside = column.table == main and file.length(column) == self.length
            (own if is_beside else apart.setdefault(column.table, {}))[name] = column
        # Tables are matched by their event numbers, even if the config names none.
        unnamed = file.number_in(main)
        numbers = self.numbers or ({"number": unnamed} if unnamed else {})
        for table in {column.table for column in self.columns} - {main}:
            refuse_other_order(file, table, numbers)
        rows = None if self.has_rows else self.length, self.layout.rows_apart == "other_event"
        truths = [truth_in(file, some, numbers, *rows) for some in apart.values()]
        done, own = 0, own | numbers if truths else own
        for first, *others in (self._by_row if self.has_rows else self._by_event)(own):
            for name in self.numbers:
                whole_numbers(self.source, first, name, first.columns["entry"])
            for truth in truths:
                first = truth.added_to(first)
            yield [first, *others]
            done += len(first)
        self.without_rows = max([0, *(truth.rows - done for truth in truths)])
