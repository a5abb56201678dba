"""Predictions from Python: `load_model("antineutron").predict(arrays)`."""

import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from calolab.apply.user_events import UserPredictor
from calolab.arrays import Array
from calolab.commands.models import code_of, for_model, narrow_training, predictor_of
from calolab.config import STUDIES, known_study, load_config
from calolab.errors import CalolabError
from calolab.events.images import Images
from calolab.events.reader import IN_MEMORY
from calolab.paths import as_typed
from calolab.settings import Device, nearest
from calolab.training.model_file import read_card

__all__ = ["CalolabError", "Images", "Model", "load_images", "load_model"]


class Model:
    """A trained model, with the reader and the checks of `calolab predict`."""

    def __init__(self, path: Path, study: str, predictor: UserPredictor) -> None:
        self.path, self.study, self._predictor = path, study, predictor

    def predict(self, events: Any, *, insist: bool = False) -> dict[str, Array]:
        """The columns of `calolab predict`, with one value for each event.

        `events` is a file's path, or has the branches of the study's files: as an awkward record
        array, or a mapping of awkward arrays, zero-padded NumPy arrays or lists. Bad input raises
        `CalolabError`, as do events mostly unlike the model's training events, unless you `insist`.
        What the command would remark on is a warning.
        """
        reader, how = self._predictor.reader, None if insist else "pass insist=True"
        if isinstance(events, str | os.PathLike):
            if not (path := as_typed(events)).is_file():
                raise CalolabError(f"{path}: no such file")
            table, notices = self._predictor.all_rows(path, partial(reader.read, path, False), how)
        else:
            read = partial(reader.read_arrays, events)
            table, notices = self._predictor.all_rows(IN_MEMORY, read, how)
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return self._predictor.named(table)


def load_model(which: str | Path, *, device: Device = "auto", **settings: Any) -> Model:
    """The shipped model of the study `which`, or the model file at that path.

    `settings` are keys of the study's config, such as `layout={"hit_energy_unit": "MeV"}`.
    """
    given = None if which in STUDIES else as_typed(which)
    if given and not given.exists():
        study = nearest(str(which), STUDIES)
        raise CalolabError(f"{which} is neither a model file nor a study, such as {study}")
    study = read_card(given)["study"] if given else str(which)
    described, path, device = for_model(study, given, {"device": device, study: settings})
    for notice in narrow_training(described, path):
        warnings.warn(notice, stacklevel=2)
    return Model(path, study, predictor_of(described, path, device))


def load_images(study: str, path: str | Path) -> Images:
    """The images of one shard, or of all in a folder such as work/by-name/quick/jets/images."""
    described, path = load_config({}).study(known_study(study)), as_typed(path)
    if not described.dense_images:
        raise CalolabError(f"{study} has no images")
    if not (shards := sorted(path.glob("*.arrow")) if path.is_dir() else [path] * path.exists()):
        raise CalolabError(f"{path} holds no image shard; `calolab run --upto images` makes them")
    return Images(shards, code_of(described, described.dense_images))
