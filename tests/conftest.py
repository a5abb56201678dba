import shutil

import pytest
from hypothesis import settings

from support import ONLY_VIC, calolab

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def smoke_run(tmp_path_factory):
    """`smoke_run(*studies)` runs the smoke preset for real, once, and gives the run's folder.

    Tests only read that folder; one that changes anything works on a copy.
    """
    folder, finished = tmp_path_factory.mktemp("smoke run"), set()

    def run(*studies):
        if not finished.issuperset(studies):
            calolab(folder, "run", *studies, "--preset", "smoke")
            finished.update(studies)
        return folder

    return run


@pytest.fixture(scope="session")
def vic_run(smoke_run, tmp_path_factory):
    """The folder of a smoke run of every study, with ViC as the one anti-neutron network."""
    folder = tmp_path_factory.mktemp("vic run")
    shutil.copytree(smoke_run("antineutron", "herd", "jets") / "work", folder / "work", True)
    calolab(folder, "run", "--preset", "smoke", *ONLY_VIC)
    return folder
