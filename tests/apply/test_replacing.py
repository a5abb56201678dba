"""No command replaces a file that calolab did not write."""

import os
import resource
import stat

import h5py
import numpy as np
import onnx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from apply.samples import command, write_clean
from calolab.apply.replacing import refuse_to_replace
from calolab.paths import example_file
from support import calolab


def own_hdf5(path):
    with h5py.File(path, "w") as file:
        file["X_jets"] = np.ones((1, 125, 125, 3))
        file["X_jets"].attrs["unit_gev"] = 100


OUTPUTS = {
    "csv": (("predict", "jets", "--example"), lambda p: p.write_text("event,entry,file,mine\n")),
    "parquet": (
        ("predict", "jets", "--example"),
        lambda p: pq.write_table(pa.table({"entry": [1], "file": ["a"]}), p),
    ),
    "root": (("predict", "jets", "--example"), lambda p: write_clean("jets", p)),
    "h5": (("generate", "-n", 1), own_hdf5),
    "onnx": (("export", "jets"), lambda p: onnx.save(onnx.ModelProto(producer_name="me"), p)),
}


@pytest.mark.parametrize("suffix", OUTPUTS)
def test_a_users_file_is_refused(suffix, tmp_path):
    (words, make), mine = OUTPUTS[suffix], tmp_path / f"mine.{suffix}"
    make(mine)
    before = mine.read_bytes()
    with pytest.raises(SystemExit, match="calolab did not write it"):
        command(*words, "-o", mine)
    assert mine.read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "parquet", "root", "h5"])
def test_ours_or_an_empty_one_is_replaced_with_its_permissions_and_its_link(suffix, tmp_path):
    words, real, link = OUTPUTS[suffix][0], tmp_path / f"real.{suffix}", tmp_path / f"to.{suffix}"
    real.touch(0o600)
    link.symlink_to(real)
    for _ in range(2):
        command(*words, "-o", link)
    assert link.is_symlink()
    assert real.stat().st_size > 1000
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    real.chmod(0o444)
    with pytest.raises(SystemExit, match="is read-only"):
        command(*words, "-o", link)


def test_an_exported_graph_is_known_as_ours(tmp_path):
    graph = onnx.ModelProto()
    onnx.helper.set_model_props(graph, {"calolab.study": "jets"})
    onnx.save(graph, tmp_path / "ours.onnx")
    assert refuse_to_replace(tmp_path / "ours.onnx") is None


@pytest.mark.parametrize(
    "words",
    [("generate", "-n", 60, "-o", "a.h5"), ("predict", "jets", "--example", "-o", "a.root")],
)
def test_a_full_disk_gets_one_line_and_leaves_nothing(words, tmp_path):
    def fill():
        room = 100_000 if "generate" in words else 1000
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    options = {"preexec_fn": fill, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}}
    done = calolab(tmp_path, *words, check=False, **options)
    assert done.stdout.splitlines()[-1] == f"calolab: cannot write {words[-1]}: File too large"
    assert "Traceback" not in done.stdout
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize(
    ("name", "shown"),
    [('=HYPERLINK("x").root', './=HYPERLINK(""x"").root'), ("M\udcfcller.root", r"M\xfcller.root")],
)
def test_a_files_name_stays_text_and_the_file_counts_once(name, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example_file("jets").copy(tmp_path / name)
    calolab(tmp_path, "predict", "jets", name, "*.root", tmp_path / name, "-o", "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()[1:]
    assert len(lines) == 40
    assert all(line.endswith(f',"{shown}"') for line in lines)


def test_another_studys_predictions_are_replaced_but_not_with_a_users_column(tmp_path):
    output = tmp_path / "out.csv"
    for study in ("antineutron", "herd"):
        command("predict", study, "--example", "-o", output)
    output.write_text(mine := output.read_text().replace("score,", "score,my_label,"))
    with pytest.raises(SystemExit, match="calolab did not write it"):
        command("predict", "herd", "--example", "-o", output)
    assert output.read_text() == mine
