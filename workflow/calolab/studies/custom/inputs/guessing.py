"""What a file holds, and a guess at its hits and its truth, from the arrays' names and shapes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from calolab.events.formats.branches import has_fixed_size
from calolab.events.formats.named_arrays import NamedArrays, as_awkward
from calolab.studies.custom.inputs.columns import EVENT, is_text, short_names

PROBED_ROWS, FEWEST_IN_A_FAMILY = 200, 4
ENERGY = (
    r"e|e?dep(osit)?\w*|\w*energ(y|ies)|eng|adc\w*|showers?|[eh]cal|track|charge_?sum|layer_?\d+"
)
AXES = "x y z, layer row col, x y, ieta iphi, eta phi, theta phi, the phi, row col, layer, z"
PARTICLES = "MCParticles."  # EDM4hep's truth, with the primary first
CELL, TIME = r"cell\w*|chan\w*|crystal\w*|id", r"t|time"
CLASS = r"pdg\w*|pid|labels?|class|species|particle|y"
TRUE_ENERGY = r"(e|\w*energ(y|ies))(_?(true|gen|mc|beam|inc))?|(true|gen|mc|beam|inc\w*)_?e|p_rm"


class Held(NamedTuple):
    table: str
    name: str
    rows: int
    kind: str
    values: Any
    """Of the first rows."""

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(ak.num(self.values).tolist()) if self.values.ndim > 1 else ()


def contents(table: str, arrays: NamedArrays) -> Iterator[Held]:
    """The arrays of numbers or names. A family such as cell_0 … cell_506 is one, `cell_*`."""
    families = defaultdict(list)
    for name in dict.fromkeys(short_names(arrays)):
        families[re.sub(r"\d+$", "*", name)].append(name)
    for pattern, names in families.items():
        is_family = len(names) >= FEWEST_IN_A_FAMILY
        for name in names[:1] if is_family else names:
            try:
                rows, values = (
                    arrays.length(name),
                    as_awkward(next(arrays.pieces(name, PROBED_ROWS))),
                )
            except Exception:  # an object that only its own framework reads, or no rows
                continue
            if not values.fields:
                kind = f"{len(names)} of " * is_family + str(values.type.content)
                yield Held(table, pattern if is_family else name, rows, kind, values)


def _ends_in(held: Held, words: str) -> re.Match[str] | None:
    """Its first group is the stem, as `hit_` in `hit_x`."""
    return re.fullmatch(rf"(|.*[._]|hits?|pos|.*(?-i:[a-z](?=[A-Z])))({words})", held.name, re.I)


def _first(among: Sequence[Held], words: str) -> Held | None:
    return next((held for held in among if _ends_in(held, words)), None)


def _vector(among: Sequence[Held], axes: Sequence[str], stem: str = "") -> list[Held]:
    """Arrays whose names differ in the axis alone."""
    by_name = {held.name.lower(): held for held in among}
    for held in among:
        if (found := _ends_in(held, axes[0])) and re.search(stem, found[1], re.I):
            names = [(found[1] + axis).lower() for axis in axes]
            if all(name in by_name for name in names):
                return [by_name[name] for name in names]
    return []


def _has_components(held: Held) -> bool:
    return bool(re.search(r"(^| )3 \* \w+$", held.kind))


def _is_truth(group: Sequence[Held]) -> bool:
    return any(re.search(r"momentum|(^|[._])p[xyz]$", held.name, re.I) for held in group)


def _listed_hits(group: Sequence[Held]) -> Iterator[dict[str, Any]]:
    """From arrays with a value for each hit."""
    position = next(
        filter(None, (_vector(group, axes.split(), r"^(?!.*step)") for axes in AXES.split(","))), []
    )
    position = [h for h in group if _has_components(h) and _ends_in(h, r"pos\w*|xyz")][
        :1
    ] or position
    whole = [
        held for held in group if "int" in held.kind and not _ends_in(held, f"{EVENT}|{CLASS}")
    ]
    cell, time = _first(group, CELL) or next(iter(whole), None), _first(group, TIME)
    names = [held.name for held in position]
    where: dict[str, Any] = {"position": names[0] if len(names) == 1 else names}
    if not position:
        where = {"cell": cell.name} if cell else {}
    for held in group if where else ():
        if _ends_in(held, ENERGY) and (held.values.ndim > 1 or _varies_within(held, group)):
            yield {"energy": held.name, **where} | ({"extras": [time.name]} if time else {})


def _varies_within(held: Held, group: Sequence[Held]) -> bool:
    """Among the rows of one event, which the truth does not."""
    if not (event := _first(group, EVENT)):
        return False
    numbers, values = ak.to_numpy(event.values), ak.to_numpy(held.values)
    return bool(((numbers[1:] == numbers[:-1]) & (values[1:] != values[:-1]).T).any())


class Guess(NamedTuple):
    tree: str
    hits: list[dict[str, Any]]
    event: str | None
    targets: dict[str, dict[str, Any]]


def _hits_in(table: Sequence[Held]) -> tuple[list[dict[str, Any]], bool]:
    """And whether each has a row."""
    numeric = [held for held in table if not is_text(held.values)]
    groups = defaultdict(list)
    for held in (each for each in numeric if each.values.ndim > 1 and "*" not in each.name):
        groups[held.name.partition(".")[0] * ("." in held.name), held.counts].append(held)
    listed = (group for group in groups.values() if not _is_truth(group))
    if found := [hits for group in listed for hits in _listed_hits(group)]:
        return [hits for hits in found if "position" in hits] or found, False
    longest = [held for held in numeric if held.rows == max(each.rows for each in numeric)]
    if found := list(
        _listed_hits([h for h in longest if h.values.ndim == 1 or _has_components(h)])
    ):
        return found, True
    dense = [h for h in numeric if "*" in h.name or (len({*h.counts}) == 1 and h.counts[0] > 3)]
    dense = [held for held in dense if _ends_in(held, ENERGY)] or dense[:1]
    return [{"energy": held.name} for held in dense], False


def _targets(truth: Sequence[Held], main: str) -> dict[str, dict[str, Any]]:
    def named(held: Held) -> str:
        return held.name if held.table == main else f"{held.table}/{held.name}"

    found: dict[str, dict[str, Any]] = {}
    if held := _first([each for each in truth if "float" not in each.kind], CLASS):
        found["particle"] = {"class": named(held)}
    momentum = _vector(truth, ("px", "py", "pz")) or _vector(truth, "xyz", r"mom|dir|^p_")
    momentum = momentum or [h for h in truth if _has_components(h) and _ends_in(h, r"mom\w*|p")][:1]
    if energy := [*filter(None, [_first(truth, TRUE_ENERGY)])] or momentum:
        found["energy"] = {"number": [*map(named, energy)] if len(energy) > 1 else named(energy[0])}
    angles = [_first(truth, words) for words in (r"the(ta)?(_\w+)?", r"phi(_\w+)?")]
    if direction := momentum or [held for held in angles if held and all(angles)]:
        names = [*map(named, direction)]
        found["direction"] = {"direction": names if len(names) > 1 else names[0]}
    return found


def guess(tables: dict[str, list[Held]]) -> Guess:
    found = {name: _hits_in(table) for name, table in tables.items() if table}
    main = max(found, key=lambda name: (bool(found[name][0]), tables[name][0].rows))
    hits, has_rows = found[main]
    used = {name for each in hits for v in each.values() for name in np.atleast_1d(v).tolist()}
    lengths = {held.counts for held in tables[main]}
    event = _first(tables[main], EVENT) if has_rows else None

    def is_per_event(held: Held) -> bool:
        if held.table != main:
            others = tables[held.table]
            number = _first(others, EVENT)
            is_by_number = number is not None and len(np.unique(number.values)) == len(
                number.values
            )
            return is_by_number or held.rows == tables[main][0].rows
        is_counter = held.values.ndim == 1 and tuple(held.values.tolist()) in lengths
        if held.name in used or "*" in held.name or is_counter:
            return False
        if has_rows:
            return held.rows < max(h.rows for h in tables[main]) or not _varies_within(
                held, tables[main]
            )
        if any(each.name.startswith(PARTICLES) for each in tables[main]):
            return held.name.startswith(PARTICLES)
        return held.values.ndim == 1 or {*held.counts} == {1} or has_fixed_size(held.values)

    truth = [held for table in tables.values() for held in table if is_per_event(held)]
    return Guess(main, hits, event and event.name, _targets(truth, main))
