"""Trees with one row per hit."""

from collections import defaultdict

import awkward as ak
import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st

from calolab.errors import CalolabError
from calolab.events.formats import branches
from calolab.events.formats.branches import Branches
from calolab.events.table import Events
from support import read_branches, reference_file, write_tree

BRANCHES = Branches("hits", ("e",), optional=("label",), numbers=("run", "event"))


def read(path, **layout):
    return Events.concatenate(read_branches(path, BRANCHES, **layout))


def lists_of(events):
    return ak.unflatten(events.hits["e"], events.counts).tolist()


@given(
    st.lists(st.tuples(st.integers(0, 1), st.integers(-1, 3)), min_size=1, max_size=25),
    st.sampled_from(["mktree", "mkrntuple"]),
    st.integers(1, 9),
)
def test_rows_in_any_order_join_their_event(tmp_path_factory, numbers, kind, chunk):
    expected = defaultdict(list)
    for row, pair in enumerate(numbers):
        expected[pair].append(row)
    run, event = zip(*numbers, strict=True)
    content = {"e": range(len(run)), "run": run, "event": event, "label": event}
    path = write_tree(tmp_path_factory.getbasetemp() / "rows.root", "hits", content, kind)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(branches, "ROWS_PER_CHUNK", chunk)
        events = read(path, rows_apart="same_event")
    assert lists_of(events) == list(expected.values())
    assert list(zip(events.columns["run"], events.columns["label"], strict=True)) == list(expected)
    assert events.columns["entry"].tolist() == [rows[0] for rows in expected.values()]


def test_a_number_that_returns_is_not_guessed_at(tmp_path):
    path = write_tree(tmp_path / "f.root", "hits", {"e": range(5), "Evt": [0.0, 0, 1, 0, 1]})
    mapped = {"branches": {"event": "Evt"}}
    with pytest.raises(CalolabError, match=r"entry 3: Evt is again that of entry 0; .*rows_apart"):
        read(path, **mapped)
    assert lists_of(read(path, rows_apart="other_event", **mapped)) == [[0, 1], [2], [3], [4]]
    assert lists_of(read(path, rows_apart="same_event", **mapped)) == [[0, 1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"e": [1, 2], "Evt": [0, 0]}, "one row per hit, and no event to group.*It has: e, Evt"),
        ({"e": [1, 2], "event": [0, 0], "label": [5, 6]}, "label changes to 6 among the rows"),
        ({"e": [1, 2], "event": [0, np.nan]}, "entry 1: event is nan"),
        ({"e": [1, 2], "event": [0, 0.5]}, "entry 1: event is 0.5"),
        ({"e": [1, np.nan], "event": [0, 1]}, "entry 1: e is nan"),
        (dict.fromkeys(["e", "event"], [0] * 100_001), "entry 0: 100001 hits; the limit"),
    ],
)
def test_a_fault_is_named_with_its_file(tmp_path, content, message):
    with pytest.raises(CalolabError, match=rf"f\.root.*{message}"):
        read(write_tree(tmp_path / "f.root", "hits", content))


def test_a_file_written_by_geant4():
    path = reference_file("uproot-from-geant4.root")
    with uproot.open(path) as file:
        rows = file["HitStrips"].arrays(library="np")
    numbers, counts = np.unique(rows["Event"], return_counts=True)
    events = read(path, tree="HitStrips", branches={"e": "Energy", "event": "Event"})
    assert (len(events), events.counts.sum()) == (453, 4808)
    order = events.columns["event"].argsort()
    assert events.counts[order].tolist() == counts.tolist()
    sums = np.bincount(rows["Event"], rows["Energy"])[numbers]
    np.testing.assert_allclose(events.sum(events.hits["e"])[order], sums, rtol=1e-12)
