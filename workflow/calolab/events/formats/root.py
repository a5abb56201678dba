"""ROOT: the branches of a TTree or an RNTuple."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import uproot

from calolab.events.formats.named_arrays import FormatError, NamedArrays

TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


class Tree(NamedArrays):
    padding_may_be_stale = True  # a writer refills one buffer

    def __init__(self, tree: Any) -> None:
        self.tree, self.names = tree, tree.keys()

    def __contains__(self, name: str) -> bool:
        return name in self.tree  # also a sub-branch by its short name

    def length(self, name: str) -> int:
        if (entries := self.tree[name].num_entries) != self.tree.num_entries:
            raise FormatError(
                f"{name} has {entries} entries, but the tree has {self.tree.num_entries}; "
                "its writer may have died"
            )
        return entries

    def pieces(self, name: str, size: int) -> Iterator[Any]:
        """Reads end where baskets do, so that each is unpacked once."""
        branch, entries = self.tree[name], self.tree.num_entries
        if isinstance(branch, uproot.TBranch):
            ends = branch.entry_offsets
        else:
            ends = [part.num_first_entry + part.num_entries for part in self.tree.cluster_summaries]
        held: list[Any] = []
        read = 0
        for end in ends:
            if end - read + sum(map(len, held)) < size and end < entries:
                continue
            held.append(branch.array(entry_start=read, entry_stop=end))
            values, read = ak.concatenate(held) if len(held) > 1 else held[0], end
            whole = len(values) if end == entries else len(values) - len(values) % size
            yield from (values[start : start + size] for start in range(0, whole, size))
            if end == entries:
                return
            held = [ak.to_packed(values[whole:])]  # a mere slice would keep all that went before


@contextmanager
def open_root(path: Path, usual: str, chosen: str | None) -> Iterator[Tree]:
    # An open file, so that uproot reads no URL or `:object` into the user's path.
    with path.open("rb") as handle, uproot.open(handle, array_cache=None) as file:
        # Without a cycle number, uproot gives the newest.
        kinds = file.classnames(cycle=False)
        trees, wanted = sorted(k for k in kinds if kinds[k] in TREE_CLASSES), chosen or usual
        named = [name for name in trees if wanted in (name, name.rpartition("/")[2])]
        candidates = [wanted] if wanted in trees else named if named or chosen else trees
        if not trees:
            raise FormatError("it holds no tree")
        if len(candidates) != 1:
            advice = f"set layout.tree to one of: {', '.join(trees)}"
            raise FormatError(f"it has no single tree {wanted}; {advice}")
        yield Tree(file[candidates[0]])
