"""What a model file says of itself. Reading it needs no torch."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from calolab.errors import CalolabError

FORMAT_KEY, FORMAT_VERSION = "calolab.model", 1


def read_card(path: Path) -> dict[str, Any]:
    """`version`, `study`, `settings`, `parameters` and `history`."""
    try:
        with safe_open(path, "np") as file:
            card = json.loads((file.metadata() or {})[FORMAT_KEY])
    except (OSError, SafetensorError, KeyError) as error:
        raise CalolabError(f"{path} is not a calolab model file ({error})") from error
    if card["version"] > FORMAT_VERSION:
        raise CalolabError(f"{path} was written by a newer calolab; upgrade to read it")
    return card
