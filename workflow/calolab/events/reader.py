"""From a simulated or a user's file to events, for the event table and for predictions alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, ImportString

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.cells import above_threshold, sum_per_cell, with_energy
from calolab.events.checks import Source, whole_numbers
from calolab.events.formats.branches import Branches, events_in
from calolab.events.formats.named_arrays import (
    FormatError,
    InMemory,
    NamedArrays,
    NoEventsError,
    some_of,
)
from calolab.events.formats.opening import open_arrays
from calolab.events.splits import assign_splits, identity_of, identity_of_hits
from calolab.events.table import Events, write_events
from calolab.files import write_json
from calolab.progress import Progress, announce
from calolab.settings import AnyPath, Bounds, CellLayout, Layout, Selection, Settings, Splits

IN_MEMORY = "the input"
NOT_SELECTED = "not_selected.json"
"""Beside a converted table: how many of its file's events the selection removed."""
Tell = Callable[[str], None]


class EventReader(Settings):
    """A study's subclass names its `branches`, and has a field for each setting that it reads by.

    Unless it says more, hits and labels are kept as the file has them.
    """

    branches: ClassVar[Branches]
    unit: ClassVar[str] = "events"
    layout: Layout = Layout()
    select: Selection = Field(default_factory=dict)

    def raw_in(
        self, source: Source, arrays: NamedArrays, wanted: Branches, tell: Tell
    ) -> Iterator[Events]:
        return events_in(source, arrays, wanted, self.layout)

    def raw_of(self, path: Path, wanted: Branches, tell: Tell) -> Iterator[Events]:
        with open_arrays(path, wanted.tree, self.layout.tree) as arrays:
            yield from self.raw_in(path, arrays, wanted, tell)

    def standard_hits(self, source: Source, raw: Events) -> Events:
        """As in the event table, with the columns that need no label."""
        return self.above_threshold(self.all_hits(source, raw))

    def above_threshold(self, events: Events) -> Events:
        return events

    def all_hits(self, source: Source, raw: Events) -> Events:
        hits = {name: values.astype(np.float32) for name, values in raw.hits.items()}
        return Events(raw.offsets, hits, self.numbers(source, raw))

    def numbers(self, source: Source, raw: Events) -> dict[str, Array]:
        return {"event": whole_numbers(source, raw, "event", raw.columns["entry"])}

    def labels(self, source: Source, raw: Events, events: Events) -> dict[str, Array]:
        return {name: raw.columns[name] for name in self.branches.per_event}

    def identity(self, raw: Events, events: Events) -> Array:
        """What decides an event's split."""
        if not raw.columns.keys() & self.branches.numbers[-1:]:
            return identity_of_hits(events)
        return identity_of(events.columns[k] for k in ("run", "event") if k in events.columns)

    def read(self, path: Path, labelled: bool, tell: Tell = announce) -> Iterator[Events]:
        """Every event as the file has it, in order. The column `entry` is its place there."""
        progress, done = Progress(None, f"{self.unit} of {path.name}"), 0
        for raw in self.raw_of(path, self.branches if labelled else self.branches.unlabelled, tell):
            yield raw
            progress.update(done := done + len(raw))
        print(f"{path}: {done:,} {self.unit} read", flush=True)

    def read_arrays(self, given: Any, tell: Tell) -> Iterator[Events]:
        """From a record array, or a mapping of arrays, with the branches of a file."""
        try:
            yield from self.raw_in(IN_MEMORY, InMemory(given), self.branches.unlabelled, tell)
        except FormatError as fault:
            raise CalolabError(f"{IN_MEMORY}: {fault}") from fault

    def _selected(self, path: Path, raw: Events) -> Events:
        kept = np.ones(len(raw), bool)
        for name, wanted in self.select.items():
            if name not in raw.columns:
                known = some_of(raw.columns.keys() - {"entry"})
                raise CalolabError(f"{path} has no label {name} to select by; it has {known}")
            values = raw.columns[name]
            if isinstance(wanted, Bounds):
                kept &= (values >= wanted.low) & (values <= wanted.high)
            else:
                kept &= np.isin(values, np.array(wanted).astype(np.result_type(values, 1.0)))
        return raw if kept.all() else raw.take(np.flatnonzero(kept))

    def table_of(
        self, path: Path, splits: Splits, seed: int, removed: Callable[[int], None] = lambda _: None
    ) -> Iterator[Events]:
        for whole in self.read(path, labelled=True):
            removed(len(whole) - len(raw := self._selected(path, whole)))
            if not len(raw):
                continue
            events = self.standard_hits(path, raw)
            events = replace(events, columns=events.columns | self.labels(path, raw, events))
            split = assign_splits(self.identity(raw, events), splits, seed)
            yield replace(events, columns=events.columns | {"split": split})


class CellReader(EventReader):
    """For a calorimeter whose hits are each one energy. Hits become `cell` and `energy` (GeV)."""

    energy_branch: ClassVar[str]
    cells: ClassVar[int]
    layout: CellLayout

    def cell_of(self, source: Source, raw: Events) -> Array:
        raise NotImplementedError

    def about_hits(self, lit: Events, cell: Array) -> dict[str, Array]:
        """Any more columns, from the hits as the file has them."""
        return {}

    def check_scale(self, source: Source, events: Events) -> None:
        """Refuse energies that only another unit explains."""

    def above_threshold(self, events: Events) -> Events:
        return above_threshold(events, self.layout)

    def all_hits(self, source: Source, raw: Events) -> Events:
        lit = with_energy(source, raw, self.energy_branch, self.layout)
        energy = lit.hits[self.energy_branch]
        events = sum_per_cell(lit, cell := self.cell_of(source, lit), energy, self.cells)
        self.check_scale(source, events)
        return replace(events, columns=self.numbers(source, raw) | self.about_hits(lit, cell))


def convert(
    output: Path,
    source: AnyPath,
    reader: ImportString[type[EventReader]],
    reading: dict[str, Any],
    splits: Splits,
    seed: int,
) -> None:
    removed: list[int] = []
    try:
        write_events(output, reader(**reading).table_of(source, splits, seed, removed.append))
    except NoEventsError as error:
        announce(str(error))
        write_events(output, [])
    if sum(removed):
        announce(f"{source}: {sum(removed):,} events are not selected")
    write_json(output.with_name(NOT_SELECTED), sum(removed))
