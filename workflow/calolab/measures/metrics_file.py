"""metrics.csv: one row per study, sample, model and metric."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from calolab.measures.intervals import Estimate

COLUMNS = ("study", "sample", "model", "metric", "value", "low", "high", "n")
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


class Metric(NamedTuple):
    study: str
    sample: str
    model: str
    metric: str
    estimate: Estimate
    n: int


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    # A spreadsheet would run a sample named `=...` as a formula.
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_SIGNS) else value


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in [header, *rows])


def write_metrics(path: Path, metrics: Iterable[Metric]) -> None:
    rows = ((*m[:4], m.estimate.measured, m.estimate.low, m.estimate.high, m.n) for m in metrics)
    write_csv(path, COLUMNS, rows)


def _estimate(row: dict[str, str]) -> Estimate:
    """A limit has only its `low` or its `high`."""
    cells = (row["value"] or row["low"] or row["high"], row["low"], row["high"])
    return Estimate(*(float(cell or "nan") for cell in cells))


def read_metrics(path: Path) -> list[Metric]:
    def text(cell: str) -> str:
        return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_SIGNS) else cell

    with path.open(newline="", encoding="utf-8") as file:
        return [
            Metric(
                row["study"],
                text(row["sample"]),
                text(row["model"]),
                row["metric"],
                _estimate(row),
                int(row["n"]),
            )
            for row in csv.DictReader(file)
        ]
