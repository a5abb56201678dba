"""A user's events, in the file's own units.

Hits are `energy`, `x0`…, `extra0`…, `detector` and `cell`, its row in the embedding.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import Field

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.cells import only_hits
from calolab.events.checks import Source, check_counts, refuse, whole_numbers
from calolab.events.formats.branches import Branches, in_pieces
from calolab.events.formats.named_arrays import ANY_TREE, NamedArrays
from calolab.events.reader import EventReader, Tell
from calolab.events.table import Events, offsets_of
from calolab.studies.custom.inputs.cells import CellTable, cell_tables
from calolab.studies.custom.inputs.columns import Column, Columns
from calolab.studies.custom.inputs.forms import NUMBERS, Detector, Forms
from calolab.studies.custom.inputs.labels import labels_of
from calolab.studies.custom.inputs.ranges import about_events
from calolab.studies.custom.settings import Hits, Question, code_of
from calolab.studies.custom.survey import Cells, Survey

WHOLE = {"detector": np.int8, "cell": np.int32}


def _interleaved(parts: list[Events]) -> Events:
    """Each event's hits of one sub-detector after the other. What one lacks is zero."""
    if len(parts) == 1:
        return parts[0]
    order = np.concatenate([part.owner for part in parts]).argsort(kind="stable")
    hits = {
        name: np.concatenate([p.hits.get(name, 0 * p.hits["energy"]) for p in parts])[order]
        for name in dict.fromkeys(name for part in parts for name in part.hits)
    }
    return Events(offsets_of(np.sum([p.counts for p in parts], axis=0)), hits, parts[0].columns)


class Reader(EventReader):
    hits: list[Hits]
    event: list[str]
    cells: list[Cells | None]
    questions: dict[str, Question] = Field(default_factory=dict)
    given: dict[str, float | str] = Field(default_factory=dict)
    """Labels that all of this file's events have."""
    survey: Survey | None = None
    """None while it is being made."""

    @cached_property
    def texts(self) -> dict[float, str]:
        """The names behind the codes of the classes that it has met."""
        return {code_of(v): v for v in self.given.values() if isinstance(v, str)}

    @cached_property
    def tables(self) -> list[CellTable | None]:
        return cell_tables(self.cells)

    @property
    def branches(self) -> Branches:  # type: ignore[override]
        per_hit = ["energy", "detector", "cell"]
        if self.survey:
            per_hit += [*self.survey.scales.axes, *self.survey.scales.extra_names]
        return Branches(ANY_TREE, per_hit, [*self.questions], numbers=NUMBERS)

    @cached_property
    def left_out(self) -> Counter[str]:
        return Counter()

    def forms(self, source: Source, arrays: NamedArrays, to_predict: bool = False) -> Forms:
        file = Columns(source, arrays, self.layout, self.hits[0].energy)
        is_unnumbered = to_predict and not all(file.within(file.main, name) for name in self.event)
        with suppress(CalolabError):  # rows of hits do need their numbers
            if is_unnumbered:
                return Forms(file, self.hits, [], self.layout)
        return Forms(file, self.hits, self.event, self.layout)

    def _label_columns(self, forms: Forms) -> dict[str, Column]:
        """A question's are NAME:0 and on. One that selects events keeps its own name."""
        found: dict[str, Column] = {}
        for name, question in self.questions.items():
            kind = "class" if question.class_ else "number" if question.number else "direction"
            key, names = f"custom.targets.{name}.{kind}", question.names
            if len(names) == 1 and not (question.class_ or names[0] in self.given):
                columns = forms.file.components(names, key, forms.has_rows)
                found |= {f"{name}:{index}": column for index, column in enumerate(columns)}
                continue
            for index, own in enumerate(names):
                if own not in self.given:
                    found[f"{name}:{index}"] = forms.file.find(own, key, forms.has_rows)
        for name in self.select.keys() - self.given:
            found[name] = forms.file.find(name, "custom.select", forms.has_rows)
        return found

    def _given_columns(self, events: int) -> dict[str, Array]:
        names = {name: name for name in self.select}
        for name, question in self.questions.items():
            names |= {f"{name}:{index}": own for index, own in enumerate(question.names)}
        given = {ours: self.given[name] for ours, name in names.items() if name in self.given}
        return {name: np.full(events, code_of(value), np.float64) for name, value in given.items()}

    def _placed(self, source: Source, index: int, detector: Detector, events: Events) -> Events:
        hits, table = dict(events.hits), self.tables[index]
        hits["detector"] = np.full(len(hits["energy"]), index, np.int8)
        if ("cell" in hits) != (table is not None):
            needed = "no position" if table else "a position"
            raise CalolabError(f"{source}: the model learnt from hits with {needed}")
        if table is None:
            return replace(events, hits=hits | {"cell": np.zeros_like(hits["detector"])})
        cells, ids = table.cells, hits["cell"]
        if detector.hits.is_dense and detector.width != cells.count:
            raise CalolabError(
                f"{source}: {detector.hits.energy} has {detector.width:,} cells, where "
                f"{cells.count:,} are expected; check custom.hits"
            )
        positions, hits["cell"], known = table.look_up(ids.astype(np.int64))
        name = detector.hits.cell or "a place in the array"
        why = f"{name} is {{}}, which is no cell of the shape or the map"
        refuse(source, events, True, (ids % 1 != 0) | ~(known | cells.is_embedded), ids, why)
        return replace(events, hits=hits | {f"x{i}": v for i, v in enumerate(positions.T)})

    def raw_in(
        self, source: Source, arrays: NamedArrays, wanted: Branches, tell: Tell
    ) -> Iterator[Events]:
        if not any(table.names for table in arrays.tables().values()):
            return
        forms, negative = self.forms(source, arrays, not wanted.per_event), 0
        for parts in forms.chunks(self._label_columns(forms) if wanted.per_event else {}):
            negative += sum(int((part.hits["energy"] < 0).sum()) for part in parts)
            lit = (only_hits(part, part.hits["energy"] > 0) for part in parts)
            each = enumerate(zip(forms.detectors, lit, strict=True))
            raw = _interleaved([self._placed(source, i, own, part) for i, (own, part) in each])
            check_counts(source, raw)
            self.texts.update(forms.file.texts)
            given = self._given_columns(len(raw)) if wanted.per_event else {}
            yield from in_pieces(replace(raw, columns=raw.columns | given))
        counts = {
            "hits of negative energy": negative,
            "events with no row of hits": forms.without_rows,
        }
        self.left_out.update(counts)
        for what in filter(counts.get, counts):
            tell(f"{source}: {counts[what]:,} {what} are left out")

    def all_hits(self, source: Source, raw: Events) -> Events:
        hits = {k: v.astype(WHOLE.get(k, np.float32)) for k, v in sorted(raw.hits.items())}
        events = Events(raw.offsets, hits, self.numbers(source, raw))
        if not self.survey:
            return events
        if hits.keys() != {*self.branches.per_hit}:
            scales = self.survey.scales
            raise CalolabError(
                f"{source}: the model learnt from hits with {scales.dimensions} coordinates and "
                f"{scales.extras} extras; check custom.hits"
            )
        return replace(events, columns=events.columns | about_events(events, self.survey.scales))

    def numbers(self, source: Source, raw: Events) -> dict[str, Array]:
        run = (
            {"run": whole_numbers(source, raw, "run", np.zeros(len(raw)))} if self.event[1:] else {}
        )
        return {"event": whole_numbers(source, raw, "event", raw.columns["entry"])} | run

    def labels(self, source: Source, raw: Events, events: Events) -> dict[str, Array]:
        truth = {name: values for name, values in raw.columns.items() if ":" in name}
        for name, values in truth.items():
            why = f"the truth of {name.partition(':')[0]} is {{}}, or missing; see custom.select"
            refuse(source, raw, False, ~np.isfinite(values), values, why)
        return labels_of(source, raw, self.survey) if self.survey else truth
