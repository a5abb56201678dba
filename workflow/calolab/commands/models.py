"""From a study's name and a user's settings to a model and its reader."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from calolab.apply.user_events import UserPredictor
from calolab.errors import CalolabError
from calolab.events.reader import EventReader
from calolab.paths import as_typed, shipped_model
from calolab.planning.study import Study
from calolab.settings import Device
from calolab.training.model_file import read_card, read_model


def code_of(study: Study, name: str) -> Any:
    return resolve_name(study.code(name).name)


def reader_of(study: Study) -> EventReader:
    return code_of(study, study.reader)(**study.reading(None))


def model_file(study: Study, given: Path | None) -> Path:
    """The shipped model, or the given one once it is clear that it is this study's."""
    if not (given or study.shipped):
        raise CalolabError(f"{study.name} has no shipped model; name a model file")
    path = as_typed(given) if given else shipped_model(study.name, study.shipped[0].model)
    if (owner := read_card(path)["study"]) != study.name:
        raise CalolabError(f"{path} is a model of {owner}, not of {study.name}")
    return path


def predictor_of(study: Study, path: Path, device: Device) -> UserPredictor:
    if not (model := read_model(path, device)).targets:
        kind = model.settings.architecture
        raise CalolabError(f"{path} holds a {kind}, which makes images and predicts no label")
    if not study.range_checks:
        return UserPredictor(model, reader_of(study))
    checks = partial(code_of(study, study.range_checks), study.settings)
    return UserPredictor(model, reader_of(study), checks)
