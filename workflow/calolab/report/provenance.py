"""What made a result: code, settings, libraries, inputs and hardware. No path, user or host."""

import platform
import subprocess
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from calolab.paths import ROOT
from calolab.report.results import FORMAT_VERSION


def _commit() -> str | None:
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except FileNotFoundError:
        return None


def here_and_now() -> dict[str, Any]:
    created = datetime.now(UTC).isoformat(timespec="seconds")
    return {
        "created": created,
        "commit": _commit(),
        "versions": {"python": platform.python_version()},
    }


def joined(origins: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """For provenance.json. Where the studies differ, as in their commits, the newest speaks."""
    ordered = sorted(origins, key=lambda origin: origin["created"])
    whole = {"format": FORMAT_VERSION} | {key: ordered[-1][key] for key in ("created", "commit")}
    for key in ("config", "versions", "stages"):
        whole[key] = {name: value for origin in ordered for name, value in origin[key].items()}
    for key in ("hardware", "input_files", "jobs"):
        whole[key] = list({str(item): item for o in origins for item in o[key]}.values())
    return whole
