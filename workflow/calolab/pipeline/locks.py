"""Clearing the lock that a killed Snakemake leaves, but only when its owner is certainly dead.

Snakemake's lock does not say whose it is, so every controller signs beside it.
"""

import atexit
import os
import platform
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from calolab.files import read_json_or, remove, write_json
from calolab.names import slug

STATE = Path(".snakemake")
OWNERS = STATE / "calolab-owners"


def _started(pid: int) -> str | None:
    """When a living process started, which tells it from a later one with its number."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except FileNotFoundError, ProcessLookupError:
        return None
    return None if state == "Z" else fields[18]


def signature() -> dict[str, Any]:
    return {
        "host": platform.node(),
        "boot": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "namespace": str(Path("/proc/self/ns/pid").readlink()),
        "user": os.getuid(),
        "pid": os.getpid(),
        "started": _started(os.getpid()),
    }


def certainly_dead(owner: dict[str, Any]) -> bool:
    me = signature()
    if owner["host"] != me["host"]:
        return False
    if owner["boot"] != me["boot"]:
        return True
    # We may be unable to see the processes of another container or user.
    visible = all(owner[key] == me[key] for key in ("namespace", "user"))
    return visible and _started(owner["pid"]) != owner["started"]


def sign(jobs: Iterable[str] = ()) -> Path:
    path = OWNERS.absolute() / f"{slug(platform.node())}-{os.getpid()}.json"
    write_json(path, signature() | {"jobs": list(jobs)})
    atexit.register(path.unlink, missing_ok=True)
    return path


def _owners() -> dict[Path, dict[str, Any]]:
    found = {path: read_json_or(path, None) for path in OWNERS.glob("[!.]*.json")}
    return {path: owner for path, owner in found.items() if owner}


def jobs_of_living_runs() -> list[str]:
    living = (owner for owner in _owners().values() if not certainly_dead(owner))
    return [job for owner in living for job in owner.get("jobs", ())]


def clear_if_owners_are_dead(jobs: Iterable[str] = ()) -> None:
    """Also signs for this run, whose `jobs` are then safe from `calolab clean`."""
    mine = sign(jobs)
    others = {path: owner for path, owner in _owners().items() if path.name != mine.name}
    locks = list((STATE / "locks").glob("*"))
    if locks and not (others and all(map(certainly_dead, others.values()))):
        return
    if locks:
        print("calolab: the last run was killed; carrying on from there", file=sys.stderr)
    # Outputs appear only when whole, so one that Snakemake never saw finish is still good.
    for stale in [*locks, *(STATE / "incomplete").glob("*"), *others]:
        remove(stale)
