"""The one ROOT reader: a TTree or an RNTuple, streamed as chunks of events."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import uproot

from calolab.errors import CalolabError
from calolab.events.branches import (
    COUNTER,
    Branches,
    events_of,
    flat_numbers,
    has_fixed_size,
    in_pieces,
    stored_names,
)
from calolab.events.rows import Rows, events_of_rows
from calolab.events.table import Events
from calolab.progress import announce
from calolab.settings import Layout

ENTRIES_PER_CHUNK = 5000  # by entries: uproot's steps in bytes overshoot several times
ROWS_PER_CHUNK = 200_000
TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except CalolabError, MemoryError:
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


def _steps(tree: Any, branch: Any, size: int) -> Iterator[Any]:
    """`size` entries at a time. Reads end where baskets do, so that each is unpacked once."""
    if isinstance(branch, uproot.TBranch):
        ends = branch.entry_offsets
    else:
        ends = [part.num_first_entry + part.num_entries for part in tree.cluster_summaries]
    held: list[Any] = []
    read = 0
    for end in ends:
        if end - read + sum(map(len, held)) < size and end < tree.num_entries:
            continue
        held.append(branch.array(entry_start=read, entry_stop=end))
        values, read = ak.concatenate(held) if len(held) > 1 else held[0], end
        whole = len(values) if end == tree.num_entries else len(values) - len(values) % size
        yield from (values[start : start + size] for start in range(0, whole, size))
        if end == tree.num_entries:
            return
        held = [ak.to_packed(values[whole:])]  # a mere slice would keep all that went before


def _blocks(tree: Any, stored: Mapping[str, str], size: int) -> Iterator[dict[str, Any]]:
    steps = [_steps(tree, tree[branch], size) for branch in stored.values()]
    return (dict(zip(stored, block, strict=True)) for block in zip(*steps, strict=True))


def _row_per_hit(
    path: Path, tree: Any, stored: dict[str, str], branches: Branches, layout: Layout
) -> Iterator[Events]:
    def read(names: Iterable[str]) -> Iterator[Rows]:
        for block in _blocks(tree, {name: stored[name] for name in names}, ROWS_PER_CHUNK):
            yield {name: flat_numbers(path, name, block[name], False) for name in block}

    if branches.numbers[-1] not in stored:
        raise CalolabError(
            f"{path} has one row per hit, and no {branches.numbers[-1]} to group the rows by; "
            f"map it in layout.branches. It has: {', '.join(tree.keys())}"
        )
    names = [name for name in stored if name != COUNTER]
    numbers = [name for name in branches.numbers if name in stored]
    return events_of_rows(path, read, names, branches.per_hit, numbers, layout)


def _row_per_event(
    path: Path, tree: Any, stored: dict[str, str], branches: Branches
) -> Iterator[Events]:
    for index, block in enumerate(_blocks(tree, stored, ENTRIES_PER_CHUNK)):
        yield events_of(path, block, branches.per_hit, index * ENTRIES_PER_CHUNK)


def read_root(path: Path, branches: Branches, layout: Layout | None = None) -> Iterator[Events]:
    """Every event of the file, in order. The column `entry` is its place in the tree."""
    layout = layout or Layout()
    # An open file, so that uproot reads no URL or `:object` into the user's path.
    with _blaming(path), path.open("rb") as handle, uproot.open(handle, array_cache=None) as file:
        tree = _find_tree(path, file, branches.tree, layout.tree)
        if not tree.num_entries and not tree.keys():
            return  # a job that books its branches at its first event, and had none
        stored = stored_names(path, branches, layout, tree, tree.keys())
        for name in stored.values():
            if tree[name].num_entries != tree.num_entries:
                raise CalolabError(
                    f"{path}: {name} has {tree[name].num_entries} entries, but the tree has "
                    f"{tree.num_entries}; its writer may have died"
                )
        if not tree.num_entries:
            return
        first = [tree[stored[name]].array(entry_stop=1) for name in branches.per_hit]
        if has_fixed_size(first[0]) and COUNTER not in stored:
            announce(
                f"{path}: its arrays have a fixed size, and every place that holds energy is read "
                f"as a hit; if a branch counts the hits, map it as layout.branches.{COUNTER}"
            )
        if branches.numbers and all(values.ndim == 1 for values in first):
            chunks = _row_per_hit(path, tree, stored, branches, layout)
        else:
            chunks = _row_per_event(path, tree, stored, branches)
        del first  # a view of whole baskets
        for chunk in chunks:
            yield from in_pieces(chunk)
