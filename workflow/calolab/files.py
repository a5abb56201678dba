"""Writing files so that none ever looks finished before it is."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SCRATCH_PREFIX = ".partial-"
_unfinished: set[Path] = set()


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a folder, and move it to `path` once it is on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays last, because some writers choose their format by it.
    scratch = path.with_name(f"{SCRATCH_PREFIX}{os.getpid()}-{path.name}")
    _unfinished.add(scratch)
    try:
        yield scratch
        for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)  # a full network disk says so only here
            finally:
                os.close(descriptor)
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    finally:
        remove(scratch)
        _unfinished.discard(scratch)


def abandon(signal_number: int, _: object) -> None:
    """A signal's handler: leave no partial file, and end. A library could swallow an exception."""
    for scratch in list(_unfinished):
        remove(scratch)
    os._exit(128 + signal_number)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, "utf-8", "backslashreplace")  # a file's name may be in Latin-1


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_json_or(path: Path, otherwise: Any) -> Any:
    """For a file that calolab can write again, if it is missing or damaged."""
    try:
        return read_json(path)
    except OSError, ValueError:
        return otherwise
