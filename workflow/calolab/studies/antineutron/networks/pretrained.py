"""A backbone's ImageNet weights, under the names that they have in our networks."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from calolab.errors import CalolabError
from calolab.studies.antineutron.networks.image_network import make_backbone
from calolab.studies.antineutron.settings import Backbone

AUTHORS_NAMES = (
    (r"^patch_embed\.conv1", "entries.0.0"),
    (r"^patch_embed\.norm1\.1", "entries.0.1"),
    (r"^patch_embed\.conv2", "entries.0.3"),
    (r"^patch_embed\.norm2\.1", "entries.0.4"),
    (r"^freq_embed\.(\d+)", r"stages.\1.frequency_embedding"),
    (r"^layers\.(\d+)\.(\d+)\.(?=[a-z])", r"stages.\1.layers.\2."),
    (r"\.mlp\.", "."),
    (r"\.to_k\.0", ".to_k"),
)
ONLY_IN_VHEATK = ".feat_to_k."


def _our_name(key: str) -> str:
    for pattern, replacement in AUTHORS_NAMES:
        key = re.sub(pattern, replacement, key)
    # They keep each downsampling at the end of the stage before it.
    return re.sub(r"^layers\.(\d+)\.\d+", lambda found: f"entries.{int(found[1]) + 1}", key)


def from_vheat(theirs: Mapping[str, Tensor], ours: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Their weights in our names and shapes. vHeatK's added branch may be missing."""
    given = {_our_name(key): tensor for key, tensor in theirs.items() if "classifier" not in key}
    for name in sorted(given.keys() - ours.keys()):
        raise ValueError(f"the backbone has no place for {name}")
    for name, wanted in ours.items():
        if name not in given:
            if ONLY_IN_VHEATK in name:
                continue
            raise ValueError(f"it lacks {name}")
        if name.endswith("frequency_embedding") and given[name].ndim == 3:
            image = given[name].float().permute(2, 0, 1)[None]
            image = functional.interpolate(image, wanted.shape[:2], mode="bicubic")
            given[name] = image[0].permute(1, 2, 0)
        elif wanted.ndim == 2:  # they write linear layers as 1 × 1 convolutions
            given[name] = given[name].flatten(1)
        if given[name].shape != wanted.shape:
            raise ValueError(f"{name} is {list(given[name].shape)}, not {list(wanted.shape)}")
    return given


def _read_checkpoint(path: Path) -> dict[str, Tensor]:
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError) as error:
        raise ValueError("it is not a torch file of tensors alone") from error
    weights = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(weights, dict) or not all(map(torch.is_tensor, weights.values())):
        raise ValueError("it has no weights, at its top or under `model`")
    return weights


def prepare(output: Path, backbone: Backbone, image_width: int, checkpoint: Path | None) -> None:
    """timm's come from its hub, and vHeat's from `checkpoint`."""
    weights = make_backbone(backbone, image_width, download=checkpoint is None).state_dict()
    if checkpoint is not None:
        try:
            weights = from_vheat(_read_checkpoint(checkpoint), weights)
        except ValueError as error:
            raise CalolabError(f"{checkpoint} does not fit {backbone.family}: {error}") from error
    named = {f"backbone.{name}": tensor.contiguous() for name, tensor in weights.items()}
    output.write_bytes(safetensors.torch.save(named))
