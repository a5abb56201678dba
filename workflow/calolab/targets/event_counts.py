"""Counting a sample's events, before any model spends time on one that cannot be learnt."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from calolab.errors import CalolabError
from calolab.events.splits import SPLITS
from calolab.events.table import read_events
from calolab.files import write_json
from calolab.targets.settings import Classes, Number, Target


def event_counts(tables: list[Path], targets: Sequence[Target] = ()) -> dict[str, int]:
    """Of each class and each split, and of events without hits."""
    columns = {t.label: t.names for t in targets if isinstance(t, Classes)} | {"split": SPLITS}
    counts = Counter(dict.fromkeys([name for names in columns.values() for name in names], 0))
    for chunk in (chunk for path in tables for chunk in read_events(path)):
        for column, names in columns.items():
            counts.update({n: int(np.sum(chunk.columns[column] == i)) for i, n in enumerate(names)})
        counts["without hits"] += int(np.sum(chunk.counts == 0))
    return dict(counts) | {"without hits": counts["without hits"]}


def all_tested(counts: dict[str, int]) -> dict[str, int]:
    """For a sample that is evaluated whole."""
    return counts | dict.fromkeys(SPLITS, 0) | {"test": sum(counts[split] for split in SPLITS)}


def _refuse_labels(tables: list[Path], targets: list[Target], sample: str) -> None:
    for chunk in (chunk for path in tables for chunk in read_events(path)):
        for target in (target for target in targets if isinstance(target, Classes | Number)):
            labels = chunk.columns[target.label]
            if isinstance(target, Classes):
                bad, rule = ~np.isin(labels, range(len(target.names))), "a class's index"
            else:
                bad, rule = target.positive & (labels <= 0), "positive"
            if bad.any():
                found = (
                    f"{target.label} = {labels[bad][0]} in event {chunk.columns['event'][bad][0]}"
                )
                raise CalolabError(f"{sample} has {found}; to train on, it must be {rule}")


def refuse_unlearnable(
    output: Path, tables: list[Path], targets: list[Target], sample: str, advice: str
) -> None:
    _refuse_labels(tables, targets, sample)
    counts = event_counts(tables, targets)
    if missing := [name for name in counts if not counts[name] and name != "without hits"]:
        total = sum(counts[split] for split in SPLITS)
        raise CalolabError(f"{sample} has no {missing[0]} events among its {total:,}; {advice}")
    write_json(output, counts)
