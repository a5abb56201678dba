"""What a job's key takes from code and from users' files.

Code counts by its logic: comments, docstrings and layout change nothing. Files count by content.
"""

import ast
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from calolab.files import read_json, write_json
from calolab.paths import PACKAGE

# Modules that cannot change a result. `settings` modules count by the values that a job receives.
NEUTRAL_MODULES = {"arrays", "errors", "files", "installation", "paths", "progress", "settings"}

# Libraries whose version can change a result: import name to distribution.
PINS_THAT_MATTER = {
    "fastjet": "fastjet",
    "geant4_pybind": "geant4-pybind",
    "matplotlib": "matplotlib",
    "optuna": "optuna",
    "pybes3": "pybes3",
    "pythia8mc": "pythia8mc",
    "timm": "timm",
    "torch": "torch",
    "torchvision": "torchvision",
    "weaver": "weaver-core",
    "xgboost": "xgboost",
}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@cache
def version_of(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def source_of(module: str) -> Path | None:
    """The file of one of our modules. Packages have none: each `__init__` is a docstring."""
    package, *inner = module.split(".")
    path = PACKAGE.joinpath(*inner).with_suffix(".py")
    return path if package == PACKAGE.name and inner and path.is_file() else None


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _read_module(path: Path) -> dict[str, Any]:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [
                statement
                for statement in body
                if not (
                    isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
                )
            ]
    return {"logic": digest(ast.unparse(tree)), "imports": sorted(set(_imports(tree)))}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_state(path: Path) -> list[int]:
    """Changes whenever the content may have."""
    stat = path.stat()
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


class Fingerprints:
    """Reads each file once, and again only after it was touched."""

    def __init__(self, memory: Path) -> None:
        self.memory, self.changed = memory, False
        self.known: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self.known = read_json(memory)

    def save(self) -> None:
        if self.changed:
            write_json(self.memory, self.known)

    def _remembered(self, path: Path, read: Callable[[Path], Any]) -> Any:
        name, state = f"{read.__name__} {path.resolve()}", file_state(path)
        if self.known.get(name, [None])[0] != state:
            self.known[name], self.changed = [state, read(path)], True
        return self.known[name][1]

    def checksum(self, path: Path) -> str:
        return self._remembered(path, _checksum)

    def code(self, modules: Iterable[str]) -> dict[str, str]:
        """The logic of these modules and of all that they import, and the pins that they use."""
        found, seen, waiting = {}, set(), list(modules)
        while waiting:
            module = waiting.pop()
            if module in seen:
                continue
            seen.add(module)
            if pin := PINS_THAT_MATTER.get(module.partition(".")[0]):
                found[pin] = version_of(pin)
            elif path := source_of(module):
                read = self._remembered(path, _read_module)
                waiting += read["imports"]
                if path.stem not in NEUTRAL_MODULES:
                    found[module] = read["logic"][:16]
        return dict(sorted(found.items()))
