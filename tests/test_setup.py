"""Set-up: one Python version everywhere, and a clear word where something is missing."""

import os
import shutil
import subprocess
import sys
import tomllib

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from support import CHECKOUT

VERSION = (CHECKOUT / ".python-version").read_text().strip()
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())


def test_every_file_names_the_same_python():
    allowed = SpecifierSet(PROJECT["project"]["requires-python"])
    assert list(allowed.filter(f"3.{minor}" for minor in range(30))) == [VERSION]
    assert PROJECT["tool"]["mypy"]["python_version"] == VERSION
    assert PROJECT["tool"]["ruff"]["target-version"] == "py" + VERSION.replace(".", "")
    conda = yaml.safe_load((CHECKOUT / "envs/environment.yaml").read_text())
    assert f"python={VERSION}" in conda["dependencies"]


def test_the_pins_meet_every_requirement_and_name_no_host():
    text = (CHECKOUT / "envs/requirements.txt").read_text()
    pins = dict(line.split("==") for line in text.splitlines() if not line.startswith("#"))
    project = PROJECT["project"]
    for line in project["dependencies"] + project["optional-dependencies"]["test"]:
        wanted = Requirement(line)
        assert pins[wanted.name.lower()] in wanted.specifier
    assert "://" not in text


def test_a_python_that_is_too_new_is_told_why(tmp_path):
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, tmp_path)
    shutil.copytree(CHECKOUT / "envs", tmp_path / "envs")
    (tmp_path / ".python-version").write_text("3.9\n")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
    done = subprocess.run(build, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"needs Python 3.9, and this is {VERSION}: fastjet" in done.stderr


def test_with_neither_uv_nor_pip_it_says_what_to_install(tmp_path):
    (tmp_path / "uv").symlink_to(shutil.which("false"))
    environment = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "PYTHON": "false",
        "CALOLAB_CACHE": str(tmp_path / "cache"),
    }
    done = subprocess.run(CHECKOUT / "scripts/uv", env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Install your system's python3-pip" in done.stderr
    assert not list((tmp_path / "cache").iterdir())
