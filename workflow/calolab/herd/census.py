"""Counting each band's events, before any model spends time on a band that cannot be learnt."""

from pathlib import Path

import numpy as np

from calolab.errors import CalolabError
from calolab.events.splits import SPLITS
from calolab.events.table import read_events
from calolab.files import write_json

SPECIES = ("protons", "electrons")  # by the column `electron`


def count(tables: list[Path]) -> dict[str, int]:
    counts = dict.fromkeys(["electrons", "protons", *SPLITS, "without hits"], 0)
    for chunk in (chunk for path in tables for chunk in read_events(path)):
        for names, column in ((SPECIES, "electron"), (SPLITS, "split")):
            for index, name in enumerate(names):
                counts[name] += int(np.sum(chunk.columns[column] == index))
        counts["without hits"] += int(np.sum(chunk.counts == 0))
    return counts


def census(output: Path, tables: dict[str, list[Path]]) -> None:
    """`tables` holds those of each band that is to be trained on."""
    counts = {band: count(paths) for band, paths in tables.items()}
    for band, found in counts.items():
        if missing := [name for name in (*SPECIES, *SPLITS) if not found[name]]:
            lacking = missing[0] if missing[0] in SPECIES else f"{missing[0]} events"
            other = "high" if band == "low" else "low"
            raise CalolabError(
                f"the {band} band has no {lacking} among its {sum(found[s] for s in SPECIES):,} "
                f"events; give it more, or leave it out with --set herd.bands=[{other}]"
            )
    write_json(output, counts)
