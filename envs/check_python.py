"""A build hook that says why another Python will not do, before pip starts compiling libraries."""

import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

AWAITED = "fastjet, geant4-pybind, h5py, onnxruntime and pybes3"


class PythonCheck(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        wanted = Path(self.root, ".python-version").read_text().strip()
        needed, running = tuple(map(int, wanted.split("."))), sys.version_info[:2]
        if running != needed:
            found = ".".join(map(str, running))
            why = f": {AWAITED} have no build for it yet" if running > needed else ""
            sys.exit(
                f"calolab needs Python {wanted}, and this is {found}{why}.\n"
                f"In a clone, scripts/setup finds or fetches {wanted} and installs calolab."
            )
