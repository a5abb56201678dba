"""The Python that runs the jobs: this one, or one that Snakemake deploys with conda."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from calolab.files import write_text
from calolab.paths import PACKAGE, ROOT, WORK

ENVIRONMENT, PINS = ROOT / "envs/environment.yaml", ROOT / "envs/requirements.txt"


def pinned_versions() -> dict[str, str]:
    pins = (line.split("==") for line in PINS.read_text().splitlines() if line[:1].isalpha())
    return dict(pins)


def prepare_jobs(with_conda: bool, on_cluster: bool) -> Path:
    """Sets the variables that the rules' commands use, and gives their conda file.

    As `params`, such paths would redo every job whenever they changed.
    """
    os.environ["CALOLAB_PYTHON"] = "python" if with_conda else sys.executable
    os.environ["CALOLAB_PLACE"] = "cluster" if on_cluster else "local"
    if not with_conda:
        os.environ["CALOLAB_PATH"] = os.environ.get("PYTHONPATH", "")
        return ENVIRONMENT
    # Snakemake copies the file away from its pins, and would not see them change.
    whole, folder = yaml.safe_load(ENVIRONMENT.read_bytes()), (WORK / ".cache/conda").absolute()
    whole["dependencies"][-1] = {"pip": [f"{k}=={v}" for k, v in pinned_versions().items()]}
    write_text(folder / "environment.yaml", yaml.safe_dump(whole))
    # This calolab, without the libraries that are installed beside it.
    path = folder / PACKAGE.parent.relative_to("/")
    path.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (path / PACKAGE.name).symlink_to(PACKAGE)
    os.environ["CALOLAB_PATH"] = str(path)
    return folder / "environment.yaml"
