"""The few metrics that say how a study came out, as text."""

from collections.abc import Iterator, Sequence

from calolab.config import DESCRIPTIONS
from calolab.measures.metrics_file import Metric
from calolab.planning.study import Study


def is_headline(row: Metric) -> bool:
    kind = DESCRIPTIONS.get(row.study, Study)
    if not kind.targets:  # the user names them
        return row.metric.endswith(tuple(f"_{name}" for name in kind.headline))
    prefixes = ["", *(f"{target.name}_" for target in kind.targets)]
    return any(row.metric.removeprefix(prefix) in kind.headline for prefix in prefixes)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths, strict=False)).rstrip()


def headline_table(study: Study, metrics: Sequence[Metric]) -> str:
    """For the held-out events, without the ablations."""
    shown = [
        row
        for row in metrics
        if row.study == study.name and row.sample in study.training_samples() and is_headline(row)
        if not (row.model in study.settings.models and study.is_ablation(row.model))
    ]
    columns = list(dict.fromkeys(row.metric for row in shown))
    cells = {(row.sample, row.model, row.metric): str(row.estimate) for row in shown}
    rows = [
        [f"  {sample}", model, *(cells.get((sample, model, name), "") for name in columns)]
        for sample, model in dict.fromkeys((row.sample, row.model) for row in shown)
    ]
    return "\n".join(aligned([[study.name, "", *columns], *rows]))
