import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from calolab.files import atomic, write_json
from calolab.pipeline import locks
from support import ONLY_VIC, calolab, read_csv

RUN = ["run", "antineutron", "--preset", "smoke", *ONLY_VIC]


def test_a_killed_run_on_one_core_ends_with_the_bytes_of_one_left_alone(vic_run, tmp_path):
    def shards():
        return {p: p.stat().st_mtime_ns for p in tmp_path.glob("work/*/simulate/*/events.root")}

    command = [sys.executable, "-m", "calolab", *RUN, "--cores", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as controller:
        while not shards():
            assert controller.poll() is None
            time.sleep(0.05)
        controller.send_signal(signal.SIGSTOP)
        meanwhile = calolab(tmp_path, *RUN, check=False)
        for process in [*psutil.Process(controller.pid).children(recursive=True), controller]:
            process.kill()
    assert meanwhile.returncode == 1
    assert "cannot be locked" in meanwhile.stdout

    finished = shards()
    assert "the last run was killed" in calolab(tmp_path, *RUN, "--cores", "1").stdout
    assert finished.items() < shards().items()
    alone = (vic_run / "results/smoke/metrics.csv").read_bytes().splitlines()
    lines = [line for line in alone if line.startswith((b"study,", b"antineutron,"))]
    assert (tmp_path / "results/smoke/metrics.csv").read_bytes().splitlines() == lines
    for table in (tmp_path / "results/smoke/tables").iterdir():
        assert read_csv(table) == read_csv(vic_run / "results/smoke/tables" / table.name)
    assert "Nothing to be done" in calolab(tmp_path, *RUN).stdout


@pytest.mark.parametrize(
    ("owner", "cleared"),
    [
        ({}, False),
        ({"started": "1"}, True),
        ({"boot": "before a restart"}, True),
        ({"host": "elsewhere", "started": "1"}, False),
        ({"namespace": "a container", "started": "1"}, False),
        (None, False),
    ],
    ids=["alive", "number reused", "rebooted", "other host", "other container", "unsigned"],
)
def test_a_lock_is_cleared_only_when_its_owner_is_certainly_dead(
    tmp_path, monkeypatch, owner, cleared
):
    monkeypatch.chdir(tmp_path)
    write_json(locks.STATE / "locks/0.output.lock", [])
    if owner is not None:
        write_json(locks.OWNERS / "other.json", locks.signature() | owner)
    locks.clear_if_owners_are_dead()
    assert (locks.STATE / "locks/0.output.lock").exists() != cleared


@pytest.mark.parametrize(
    "output",
    [
        "simulate/no_partners_0-*/events.root",
        "convert/decays_0-*/events.arrow",
        "train/vic-*/model.safetensors",
    ],
)
def test_a_full_disk_leaves_nothing_that_looks_finished(smoke_run, tmp_path, output):
    shutil.copytree(smoke_run("antineutron") / "work", tmp_path / "work", symlinks=True)
    path = next(tmp_path.glob(f"work/antineutron/{output}"))
    room = path.stat().st_size // 2
    path.unlink()
    done = subprocess.run(
        [sys.executable, "-B", "-m", "calolab.pipeline.worker", path, "0", "local"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1
    assert "File too large" in path.with_name("error.txt").read_text()
    assert {file.name for file in path.parent.iterdir()} - {
        "progress.json",
        "not_selected.json",
    } == {
        "job.json",
        "job.lock",
        "log.txt",
        "cost.json",
        "error.txt",
    }


def test_a_failed_write_keeps_the_old_file(tmp_path):
    def write_half():
        with atomic(tmp_path / "f") as scratch:
            scratch.write_text("half")
            raise OSError("no space")

    (tmp_path / "f").write_text("whole")
    with pytest.raises(OSError, match="no space"):
        write_half()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"f": "whole"}


def test_a_job_refuses_code_newer_than_its_key(smoke_run, tmp_path):
    original = next(smoke_run("antineutron").glob("work/antineutron/train/vic-*/job.json"))
    write_json(tmp_path / "a/b/c-0/job.json", json.loads(original.read_text()) | {"code": "older"})
    command = [sys.executable, "-m", "calolab.pipeline.worker", "a/b/c-0/model", "0", "local"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 1
    assert "code changed" in (tmp_path / "a/b/c-0/error.txt").read_text()


def test_a_second_copy_of_a_job_takes_the_result_of_the_first(smoke_run, tmp_path):
    shutil.copytree(smoke_run("antineutron") / "work", tmp_path / "work", symlinks=True)
    output, written = next(tmp_path.glob("work/antineutron/convert/*/events.arrow")), []
    for _ in range(2):
        output.unlink()  # as Snakemake does before it starts a job
        command = [sys.executable, "-m", "calolab.pipeline.worker", output, "0", "cluster"]
        subprocess.run(command, cwd=tmp_path, check=True)
        written.append(output.stat().st_mtime_ns)
    assert written[0] == written[1]
