import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from support import ONLY_VIC, STUDIES, calolab

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

IN_PARALLEL = "PYTEST_XDIST_WORKER" in os.environ
if IN_PARALLEL:  # or torch's idle threads would spin on the other worker's core
    os.environ["OMP_WAIT_POLICY"] = "passive"


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, what, make)` calls `make(folder)` in one worker, for all of them."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if IN_PARALLEL else base

    def made(name, what, make):
        (base / name).mkdir(exist_ok=True)
        with FileLock(base / f"{name}.lock"):
            if not (done := base / f"{name} {what}.done").exists():
                make(base / name)
                done.touch()
        return base / name

    return made


@pytest.fixture(scope="session")
def smoke_run(made_once):
    """`smoke_run(*studies)` runs the smoke preset for real, once, and gives the run's folder.

    Tests only read that folder; one that changes anything works on a copy.
    """

    def run(*studies):
        # A later study would rewrite the results under another worker's eyes.
        words = ["run", *(STUDIES if IN_PARALLEL else studies), "--preset", "smoke"]
        return made_once("smoke run", words, lambda folder: calolab(folder, *words))

    return run


@pytest.fixture(scope="session")
def vic_run(smoke_run, made_once):
    """The folder of a smoke run of every study, with ViC as the one anti-neutron network."""

    def make(folder):
        shutil.copytree(smoke_run(*STUDIES) / "work", folder / "work", True)
        calolab(folder, "run", "--preset", "smoke", *ONLY_VIC)

    return made_once("vic run", "all", make)
