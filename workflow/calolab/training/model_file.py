"""The model file: weights, settings and learning curves in one safetensors file, with no pickle."""

import hashlib
import json
from annotationlib import get_annotations
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import safetensors.numpy
from safetensors import SafetensorError

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.files import read_json
from calolab.names import model_module
from calolab.settings import Device

FORMAT_KEY, FORMAT_VERSION = "calolab.model", 1
MOST_HEADER_BYTES = 100_000_000
Card = dict[str, Any]
"""What a model file says of itself: `version`, `study`, `settings`, `parameters` and `history`."""


def _checksum(arrays: Mapping[str, Array]) -> str:
    running = hashlib.sha256()
    for name in sorted(arrays):
        running.update(arrays[name].tobytes())
    return running.hexdigest()


def write_model(
    path: Path, study: str, card: Card, arrays: Mapping[str, Array], training: Path | None = None
) -> None:
    """`training` is the file that `measures.ranges.record_ranges` wrote."""
    whole = {"version": FORMAT_VERSION, "study": study} | card | {"sha256": _checksum(arrays)}
    whole |= {"training_events": read_json(training)} if training else {}
    path.write_bytes(safetensors.numpy.save(dict(arrays), {FORMAT_KEY: json.dumps(whole)}))


def read_card(path: Path) -> Card:
    try:
        with path.open("rb") as file:  # safetensors' header; its own reader takes only UTF-8 paths
            size = min(int.from_bytes(file.read(8), "little"), MOST_HEADER_BYTES)
            card = json.loads(json.loads(file.read(size))["__metadata__"][FORMAT_KEY])
    except (OSError, ValueError, KeyError, TypeError) as error:
        why = f": {error.strerror}" if isinstance(error, OSError) else ", or is damaged"
        raise CalolabError(f"{path} is not a calolab model file{why}") from error
    if card["version"] > FORMAT_VERSION:
        raise CalolabError(f"{path} was written by a newer calolab; upgrade to read it")
    return card


def build_model(study: str, settings: Mapping[str, Any]) -> Any:
    """The untrained `Model` of the study's models/ARCHITECTURE.py: a network, trees or a blend."""
    module = model_module(study, settings["architecture"])
    try:
        model = import_module(module).Model
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or "?"):
            raise
        raise CalolabError(f"there is no {study} model {settings['architecture']}") from error
    # The type of its settings is the first that it, or its `__init__`, or a base of it names.
    parts = (part for base in model.__mro__ for part in (base, vars(base).get("__init__", base)))
    settings_type = next(filter(None, (get_annotations(part).get("settings") for part in parts)))
    return model(settings_type.model_validate(settings))


def read_model(path: Path, device: Device = "cpu") -> Any:
    card = read_card(path)
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
        if card.get("sha256", checksum := _checksum(arrays)) != checksum:
            raise ValueError("its weights are not those that were saved")
        model = build_model(card["study"], card["settings"])
        model.restore(card, arrays, device)
    except (RuntimeError, ValueError, KeyError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:150]
        raise CalolabError(f"{path} is damaged, or from another calolab ({reason})") from error
    return model
