"""What made a result: code, settings, libraries, inputs and hardware. No path, user or host."""

import platform
import re
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from calolab.paths import ROOT

FORMAT_VERSION = 1


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except FileNotFoundError:
        return None


def _versions() -> dict[str, str]:
    installed = {d.name.lower().replace("_", "-"): d.version for d in metadata.distributions()}
    package = metadata.requires("calolab") if "calolab" in installed else []
    names = [re.split(r"[^\w-]", line)[0].lower() for line in package or [] if "extra" not in line]
    found = {name: installed[name] for name in ["calolab", *names] if name in installed}
    return {"python": platform.python_version()} | found


def provenance(
    config: dict[str, Any],
    input_files: Sequence[tuple[str, str]],
    job_folders: Sequence[str],
    hardware: Sequence[str],
    stages: dict[str, dict[str, Any]],
) -> dict[str, Any]:
    return {
        "format": FORMAT_VERSION,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": _commit(),
        "config": config,
        "versions": _versions(),
        "hardware": list(hardware),
        "input_files": [{"name": name, "sha256": checksum} for name, checksum in input_files],
        "stages": stages,
        "jobs": list(job_folders),
    }
