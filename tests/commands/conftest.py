import shutil

import pytest


@pytest.fixture
def copy(vic_run, tmp_path):
    """A finished run to change."""
    shutil.copytree(vic_run, tmp_path, symlinks=True, dirs_exist_ok=True)
    return tmp_path
