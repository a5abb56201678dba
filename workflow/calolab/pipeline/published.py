"""The papers' own figures, from config/published.yaml."""

from typing import Any

from calolab.config import read_config_file
from calolab.paths import ROOT


def published(study: str) -> dict[str, Any]:
    return read_config_file(ROOT / "config/published.yaml")[study]
