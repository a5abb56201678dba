"""The report's account of a user's files: what was left out, and what is unlike the training."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ImportString

from calolab.events.reader import NOT_SELECTED
from calolab.events.table import read_events
from calolab.files import read_json
from calolab.measures.range_check import RangeCheck
from calolab.progress import announce
from calolab.report.sections.section import Row, Section


def _events(table: Path) -> int:
    return sum(map(len, read_events(table)))


def account(
    output: Path,
    study: str,
    files: list[tuple[str | None, str, list[tuple[Path, Path]]]],
    training: Path,
    quantities: ImportString[Any] | None,
) -> None:
    """Each file has its external sample, its name, and its tables with and without repeats."""
    rows: list[Row] = []
    flags, ranges = [], read_json(training)["ranges"]
    for sample, name, tables in files:
        counts, check = Counter[str](), RangeCheck(quantities or (), ranges)
        counts["not selected"] = read_json(tables[0][0].with_name(NOT_SELECTED))
        for whole, distinct in tables:
            used = _events(distinct)
            counts.update(repeats=_events(whole) - used, used=used)
            for events in read_events(distinct) if sample else ():
                if len(lit := np.flatnonzero(events.counts)):
                    check.look(events.take(lit))
        row: Row = {"sample": sample or "training", "file": name, "read": counts.total(), **counts}
        rows.append(row | {"outside the training's ranges": check.marked if sample else None})
        if refusal := check.refusal():
            flags.append(
                f"{name}, of the sample {sample}, is unlike the training events: {refusal}."
            )
    with Section(output, study) as section:
        section.heading("Your files")
        caption = (
            f"An event is left out if {study}.select does not take it, or if it repeats another. "
            "One outside the ranges of the training events is evaluated all the same."
        )
        section.table("files", caption, rows)
        for flag in flags:
            announce(flag)
            section.warning(flag)
