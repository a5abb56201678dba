"""The one ROOT reader: a TTree or an RNTuple, streamed as chunks of events."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from calolab.errors import CalolabError
from calolab.events.checks import check_readable
from calolab.events.table import Events, offsets_of
from calolab.settings import Layout

ENTRIES_PER_CHUNK = 10_000  # by entries: uproot's steps in bytes overshoot several times
TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


@dataclass(frozen=True)
class Branches:
    """What a study reads, by the names of its own layout."""

    tree: str
    per_hit: Sequence[str]
    per_event: Sequence[str] = ()
    optional: Sequence[str] = ()
    """Per event, and read where the file has them."""


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (CalolabError, MemoryError):
        raise
    except Exception as error:  # a damaged file can raise anything from inside uproot
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise CalolabError(f"{path} is not a ROOT file, or is cut short ({reason})") from error


def _find_tree(path: Path, file: Any, usual: str, chosen: str | None) -> Any:
    # Without a cycle number, uproot gives the newest.
    trees = sorted(k for k, kind in file.classnames(cycle=False).items() if kind in TREE_CLASSES)
    wanted = chosen or usual
    named = [name for name in trees if wanted in (name, name.rpartition("/")[2])]
    candidates = [wanted] if wanted in trees else named if named or chosen else trees
    if len(candidates) == 1:
        return file[candidates[0]]
    if not trees:
        raise CalolabError(f"{path} holds no tree")
    raise CalolabError(
        f"{path} has no single tree {wanted}; set layout.tree to one of: {', '.join(trees)}"
    )


def _to_events(path: Path, arrays: dict[str, Any], per_hit: Sequence[str], start: int) -> Events:
    hits, columns, counts = {}, {}, None
    for name, values in arrays.items():
        shape = "a list of numbers" if name in per_hit else "one number"
        flat = ak.to_numpy(ak.flatten(values, axis=None))
        if values.ndim != 1 + (name in per_hit) or flat.dtype.kind not in "biuf":
            raise CalolabError(
                f"{path}: {name} must be {shape} per event, not {values.type.content}"
            )
        if name not in per_hit:
            columns[name] = flat
            continue
        hits[name], lengths = flat, ak.to_numpy(ak.num(values))
        counts = lengths if counts is None else counts
        if (unequal := np.flatnonzero(lengths != counts)).size:
            raise CalolabError(
                f"{path}, entry {start + unequal[0]}: {name} has {lengths[unequal[0]]} values, "
                f"but {per_hit[0]} has {counts[unequal[0]]}"
            )
    assert counts is not None, "a study reads at least one branch per hit"
    return Events(offsets_of(counts), hits, {"entry": start + np.arange(len(counts))} | columns)


def read_root(path: Path, branches: Branches, layout: Layout | None = None) -> Iterator[Events]:
    """Every event of the file, in order. The column `entry` is its place in the tree."""
    layout = layout or Layout()
    # An open file, so that uproot reads no URL or `:object` into the user's path.
    with _blaming(path), path.open("rb") as handle, uproot.open(handle, array_cache=None) as file:
        tree = _find_tree(path, file, branches.tree, layout.tree)
        present = tree.keys()
        optional = [
            name for name in branches.optional if name in present or name in layout.branches
        ]
        wanted = [*branches.per_hit, *branches.per_event, *optional]
        stored = {name: layout.branches.get(name, name) for name in wanted}
        if missing := [name for name in stored.values() if name not in tree]:
            raise CalolabError(
                f"{path} has no branch {', '.join(missing)}; map other names in layout.branches. "
                f"It has: {', '.join(present)}"
            )
        for name in stored.values():
            if tree[name].num_entries != tree.num_entries:
                raise CalolabError(
                    f"{path}: {name} has {tree[name].num_entries} entries, but the tree has "
                    f"{tree.num_entries}; its writer may have died"
                )
        for start in range(0, tree.num_entries, ENTRIES_PER_CHUNK):
            span = {"entry_start": start, "entry_stop": start + ENTRIES_PER_CHUNK}
            arrays = {name: tree[branch].array(**span) for name, branch in stored.items()}
            events = _to_events(path, arrays, branches.per_hit, start)
            check_readable(path, events)
            yield events
