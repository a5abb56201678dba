"""The three formats, and what a long file costs."""

import signal
import subprocess
import sys
import time
import tracemalloc

import awkward as ak
import numpy as np
import pytest
import uproot

from apply.samples import EARLIER, assert_same, command, events_of, predict, write, write_clean
from calolab.events.formats import branches
from support import read_csv


def from_csv(path):
    rows = read_csv(path)
    kinds = {"event": int, "run": int, "entry": int, "file": str}
    return {name: np.array([kinds.get(name, float)(row[name]) for row in rows]) for name in rows[0]}


def from_root(path):
    with uproot.open(path) as file:
        assert file.classnames() == {"predictions;1": "TTree"}
        return file["predictions"].arrays(library="np")


@pytest.mark.parametrize(("name", "read"), [("a.csv", from_csv), ("new/a.ROOT", from_root)])
def test_every_format_holds_the_same_rows(name, read, model, clean, tmp_path, monkeypatch):
    monkeypatch.setattr(branches, "ENTRIES_PER_CHUNK", 4)
    source = write_clean("antineutron", tmp_path / 'Müller, "new".root')
    for _ in range(2):  # the second replaces the first
        words = (source, "-o", tmp_path / name, "--model", model("antineutron"))
        command("predict", "antineutron", *words)
    found = read(tmp_path / name)
    assert list(found)[:6] == ["event", "run", "phi", "theta", "momentum", "confidence"]
    assert_same(found, clean("antineutron"))
    assert set(found["file"]) == {str(source)}


def test_no_events_give_the_columns_and_no_rows(model, tmp_path):
    types = {name: ak.type(values).content for name, values in events_of("jets").items()}
    empty = write(tmp_path / "f.root", [("jets", types)])
    for name in ("out.csv", "out.root"):
        command("predict", "jets", empty, "-o", tmp_path / name, "--model", model("jets"))
    assert (tmp_path / "out.csv").read_text() == "event,score,entry,file\n"
    assert len(from_root(tmp_path / "out.root")["score"]) == 0
    assert len(predict("jets", model("jets"), empty)["score"]) == 0


def long_file(path, baskets):
    """One event in a hundred has hits, so that reading and writing are most of the work."""
    events = events_of("antineutron", [50, 0], [0, 1])
    basket = {name: values[np.minimum(np.arange(1000) % 100, 1)] for name, values in events.items()}
    with uproot.recreate(path) as file:
        tree = file.mktree("TreeAna", basket)
        for _ in range(baskets - 1):
            tree.extend(basket)
    return path


def test_memory_does_not_grow_with_the_file(model, clean, tmp_path):
    clean("antineutron")  # so that imports are not counted
    peaks = []
    for baskets in (15, 60):
        words = (long_file(tmp_path / "f.root", baskets), "-o", tmp_path / "out.csv")
        tracemalloc.start()
        command("predict", "antineutron", *words, "--model", model("antineutron"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(read_csv(tmp_path / "out.csv")) == 60_000
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_killed_command_keeps_the_old_output(ending, model, tmp_path):
    source, output = long_file(tmp_path / "f.root", 5), tmp_path / "out.csv"
    output.write_text(EARLIER)
    (many := tmp_path / "many").mkdir()
    for number in range(2000):
        (many / f"{number}.root").hardlink_to(source)
    words = ["antineutron", many / "*", "-o", output, "--model", model("antineutron")]
    words = [sys.executable, "-m", "calolab", "predict", *words]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob(".partial-*")):
            time.sleep(0.05)
        process.send_signal(ending)
    assert process.returncode == 128 + ending
    assert sorted(tmp_path.iterdir()) == [source, many, output]
    assert output.read_text() == EARLIER
