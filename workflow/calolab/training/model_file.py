"""The model file: weights, settings and learning curves in one safetensors file, with no pickle."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import safetensors.torch

from calolab.errors import CalolabError
from calolab.training.model_card import FORMAT_KEY, FORMAT_VERSION, read_card
from calolab.training.network import Network


def build_network(study: str, settings: Mapping[str, Any]) -> Network:
    """The `Model` of calolab.STUDY.models.ARCHITECTURE, with fresh weights."""
    module = f"calolab.{study}.models.{settings['architecture']}"
    try:
        model = import_module(module).Model
    except ModuleNotFoundError as error:
        if not module.startswith(error.name or "?"):
            raise
        raise CalolabError(f"there is no {study} model {settings['architecture']}") from error
    return model(get_type_hints(model.__init__)["settings"].model_validate(settings))


def save_network(path: Path, study: str, network: Network, history: list[dict[str, float]]) -> None:
    card = {
        "version": FORMAT_VERSION,
        "study": study,
        "settings": network.settings.model_dump(mode="json"),
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "history": history,
    }
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    path.write_bytes(safetensors.torch.save(weights, {FORMAT_KEY: json.dumps(card)}))


def load_network(path: Path) -> Network:
    card = read_card(path)
    network = build_network(card["study"], card["settings"])
    network.load_state_dict(safetensors.torch.load_file(path))
    return network.eval()
