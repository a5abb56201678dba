"""`calolab inspect`: a config for `custom`, with the file's contents as its comments."""

import math
from collections.abc import Iterator
from typing import Any

import yaml

from calolab.commands.headline import aligned
from calolab.errors import CalolabError
from calolab.events.formats.named_arrays import ANY_TREE
from calolab.events.formats.opening import open_arrays
from calolab.paths import as_typed, printable
from calolab.studies.custom.inputs.guessing import Guess, Held, contents, guess

MOST_LINES, MOST_LISTED = 30, 70
NO_HITS = {"energy": "ENERGY", "position": ["X", "Y", "Z"]}


def _line(value: Any) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, sort_keys=False, width=math.inf
    ).strip()[1:-1]


def _listing(table: list[Held]) -> Iterator[str]:
    """Many arrays are listed by their collections, such as MCParticles in MCParticles.PDG."""
    rows = [[held.name, held.kind] for held in table]
    if len(rows) > MOST_LINES:
        members: dict[str, list[str]] = {}
        for held in (held for held in table if not held.name.startswith("_")):
            collection, _, member = held.name.partition(".")
            members.setdefault(collection, []).append((member and f".{member}") or held.kind)
        rows = [[name, " ".join(own)] for name, own in members.items()]
        rows = [[name, own[:MOST_LISTED] + "…" * (len(own) > MOST_LISTED)] for name, own in rows]
    yield from aligned(rows[:MOST_LINES])
    if len(rows) > MOST_LINES:
        yield f"and {len(rows) - MOST_LINES:,} more"


def _config(typed: str, found: Guess, has_tables: bool) -> Iterator[str]:
    yield from ("custom:", f"  files: {_line([typed])}")
    if has_tables and found.tree:
        yield f"  layout: {_line({'tree': found.tree})}"
    if len(found.hits) > 1:
        yield from ("  hits:", *(f"    - {_line(each)}" for each in found.hits))
    else:
        advice = "" if found.hits else "  # none were recognised: name yours"
        yield f"  hits: {_line(found.hits[0] if found.hits else NO_HITS)}{advice}"
    if found.event:
        yield f"  event: {_line(found.event)}"
    yield "  targets:  # each is {class: NAME}, {number: NAME} or {direction: [X, Y, Z]}"
    yield from (f"    {name}: {_line(question)}" for name, question in found.targets.items())


def inspect_command(typed: str) -> None:
    if not (path := as_typed(typed)).is_file():
        raise CalolabError(f"{typed}: no such file")
    with open_arrays(path, ANY_TREE, None) as arrays:
        tables = {name: list(contents(name, held)) for name, held in arrays.tables().items()}
    if not (tables := {name: table for name, table in tables.items() if table}):
        raise CalolabError(f"{typed} holds no rows of numbers")
    found = guess(tables)
    for name, table in tables.items():
        sizes = " or ".join(f"{rows:,}" for rows in dict.fromkeys(held.rows for held in table))
        lines = [f"{name or printable(path.name)}, of length {sizes}"]
        if name == found.tree or sizes != "1":  # else it describes the run
            lines += [f"  {line}" for line in _listing(table)]
        print(*("# " + " ".join(line.splitlines()) for line in lines), sep="\n")
    print("\n# A guess from the names. Check it, and keep the targets that you want.")
    print(*_config(typed, found, len(tables) > 1), sep="\n")
