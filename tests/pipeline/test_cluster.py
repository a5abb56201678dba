import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from calolab.config import load_config
from calolab.pipeline import gpus
from calolab.pipeline.plan import Needs
from calolab.pipeline.resources import request
from support import ONLY_VIC, calolab, job_counts, read_csv

PRIVATE = [
    "unshare",
    "--net",
    "--mount",
    "--uts",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]


def can_start_slurm():
    programs = ("unshare", "ip", "munged", "slurmctld", "slurmd", "sbatch")
    if os.geteuid() or not all(map(shutil.which, programs)):
        return False
    return subprocess.run([*PRIVATE, "true"], capture_output=True).returncode == 0


@pytest.mark.skipif(not can_start_slurm(), reason="needs root, namespaces, SLURM and munge")
def test_a_run_through_slurm_asks_for_gpus_and_equals_a_local_one(vic_run, tmp_path):
    command = [*PRIVATE, "bash", Path(__file__).with_name("one_node_slurm.sh"), tmp_path / "site"]
    command += [sys.executable, "-m", "calolab", "run", "antineutron", "--preset", "smoke"]
    command += ["--profile", "slurm", "--set", "device=cpu", *ONLY_VIC]
    command += ["--set", "cluster={partition: plain, gpu_partition: cards}"]
    # This site has no accounting, and is worth asking often.
    command += ["--slurm-status-command", "squeue", "--slurm-no-account", "--retries", "0"]
    command += [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr

    records = (tmp_path / "site/jobs.txt").read_text().splitlines()
    jobs = [dict(re.findall(r"(\w+)=(\S*)", record)) for record in records]
    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    asked = sorted((job["Partition"], job.get("TresPerJob", "")) for job in jobs)
    # A training and two predictions; three shards, each with its conversion; and Grad-CAM.
    assert [(p, re.findall(r"gpu:(\d)", t)) for p, t in asked] == [("cards", ["1"])] * 3 + [
        ("plain", [])
    ] * 4

    local = read_csv(vic_run / "results/smoke/metrics.csv")
    assert read_csv(tmp_path / "results/smoke/metrics.csv") == [
        m for m in local if m["study"] == "antineutron"
    ]


def test_requests_grow_on_a_retry_up_to_the_sites_limit():
    site = {"account": 1234, "partition": "a", "gpu_partition": "b", "max_hours": 3}
    site["max_memory_mb"] = 3000
    cluster, needs = (
        load_config({"cluster": site}).cluster,
        Needs(memory_mb=1000, minutes=20, gpus=8),
    )
    attempts = [request(needs, attempt, cluster) for attempt in (1, 2, 3)]
    assert [(a["mem_mb"], a["runtime"]) for a in attempts] == [(1000, 70), (2000, 140), (3000, 180)]
    assert [attempts[0][k] for k in ("gpu", "slurm_partition", "slurm_account")] == [8, "b", "1234"]
    without = request(needs, 1, load_config({"cluster": site | {"gpus": False}}).cluster)
    assert (without["gpu"], without["slurm_partition"]) == (0, "a")


def test_a_cluster_job_without_its_gpu_fails_at_once(smoke_run, tmp_path):
    shutil.copytree(smoke_run("antineutron") / "work", tmp_path / "work", symlinks=True)
    model = next(tmp_path.glob("work/antineutron/train/vic-*/model.safetensors"))
    model.unlink()
    command = [sys.executable, "-m", "calolab.pipeline.worker", model, "1", "cluster"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {gpus.VISIBLE: ""})
    assert done.returncode == 1
    assert "asked for a GPU and sees none" in model.with_name("error.txt").read_text()
    assert not model.exists()


def test_jobs_on_one_machine_get_different_gpus_and_wait_their_turn(tmp_path):
    def start(wanted):
        code = (
            "import os, sys; from calolab.pipeline.gpus import *\n"
            f"with claim_gpus({wanted}): print(os.environ[VISIBLE], flush=True); sys.stdin.read()"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        environment = os.environ | {gpus.VISIBLE: "3,5,6"}
        return subprocess.Popen(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, **pipes
        )

    with start(1) as first:
        assert first.stdout.readline() == "3\n"
        with start(2) as second:
            assert second.stdout.readline() == "5,6\n"
            with start(1) as third:
                second.kill()
                assert third.stdout.readline() in ("5\n", "6\n")


def test_the_paper_presets_dry_run_estimates_its_cost(tmp_path):
    done = calolab(tmp_path, "run", "--preset", "paper", "-n")
    assert job_counts(done)["antineutron_simulate"] == 55
    assert re.search("core-hours +GPU-hours +disk .GB. +basis", done.stdout)
    done = calolab(tmp_path, "run", "antineutron", "--preset", "paper", "-n", *ONLY_VIC)
    training = re.search(r"^antineutron/train +1 +\S+ +(\S+) .*RTX 4090s$", done.stdout, re.M)
    assert float(training[1]) == pytest.approx(8 * 18.5, rel=0.01)
