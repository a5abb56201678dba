"""Predictions from Python: `load_model("antineutron").predict(arrays)`."""

import warnings
from pathlib import Path
from typing import Any

from calolab.apply.user_events import UserPredictor
from calolab.arrays import Array
from calolab.commands.models import code_of, model_file, predictor_of
from calolab.config import STUDIES, known_study, load_config
from calolab.errors import CalolabError
from calolab.events.images import Images
from calolab.paths import as_typed
from calolab.settings import Device, nearest
from calolab.training.model_file import read_card

__all__ = ["CalolabError", "Images", "Model", "load_images", "load_model"]


class Model:
    """A trained model, with the reader and the checks of `calolab predict`."""

    def __init__(self, path: Path, study: str, predictor: UserPredictor) -> None:
        self.path, self.study, self._predictor = path, study, predictor

    def predict(self, events: Any) -> dict[str, Array]:
        """The columns of `calolab predict`, with one value for each event.

        `events` has the branches of the study's ROOT files: an awkward record array, or a mapping
        of awkward arrays, zero-padded NumPy arrays or lists. Bad input raises `CalolabError`, and
        what the command would remark on is a warning.
        """
        table, notices = self._predictor.rows_of_arrays(events)
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return table


def load_model(which: str | Path, *, device: Device = "auto", **settings: Any) -> Model:
    """The shipped model of the study `which`, or the model file at that path.

    `settings` are keys of the study's config, such as `layout={"hit_energy_unit": "MeV"}`.
    """
    given = None if which in STUDIES else as_typed(which)
    if given and not given.exists():
        study = nearest(str(which), STUDIES)
        raise CalolabError(f"{which} is neither a model file nor a study, such as {study}")
    study = read_card(given)["study"] if given else str(which)
    config = load_config({"device": device, study: settings})
    path = model_file(described := config.study(study), given)
    return Model(path, study, predictor_of(described, path, config.device))


def load_images(study: str, path: str | Path) -> Images:
    """The images of one shard, or of all in a folder such as work/by-name/quick/jets/images."""
    described, path = load_config({}).study(known_study(study)), as_typed(path)
    if not described.dense_images:
        raise CalolabError(f"{study} has no images")
    if not (shards := sorted(path.glob("*.arrow")) if path.is_dir() else [path] * path.exists()):
        raise CalolabError(f"{path} holds no image shard; `calolab run --upto images` makes them")
    return Images(shards, code_of(described, described.dense_images))
