"""Grad-CAM (Selvaraju et al., 2017) of ViC's backbone, stored so that drawing needs no torch.

For the n-th model the file holds `maps_n`, (outputs, layers, 60, 120), of the one event `shown`;
`near_n`, (outputs,), from all the events; and `layers_n`, the layers' numbers with the stem as 0.
The outputs are the position's and the momentum's, then both with each place's own gradient.
"""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from calolab.arrays import Array
from calolab.events.cells import only_hits
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.targets.directions.sphere import degrees_between, unit_vectors
from calolab.training.model_file import read_model

MAP_SHAPE = (60, 120)
MOST_LAYERS = 4
STEMS = {"resnet": "body.act1", "convnext": "body.stem_1", "swin": "body.patch_embed"}
BLOCKS = ("HeatLayer", "Bottleneck", "ConvNeXtBlock", "SwinTransformerBlock")
CHANNELS_FIRST = ("resnet", "convnext")
PATCHED = ("convnext", "swin")


def grad_cam(gradient: Tensor, feature: Tensor, averaged: bool = True) -> Tensor:
    """(channels, rows, columns) to a map: the channels, weighted by gradient, summed, cut at 0."""
    weights = gradient.mean(dim=(1, 2), keepdim=True) if averaged else gradient
    return (weights * feature).sum(dim=0).relu()


def on_image(cam: Tensor, image_width: int, patched: bool) -> Array:
    """A map at any stride, resampled to MAP_SHAPE. It may reach past the image, which timm pads."""
    stride = 2 ** math.ceil(math.log2(image_width / cam.shape[1]))
    # A patch is centred on its middle, and a padded convolution on its first pixel.
    first_centre = stride / 2 if patched else 0.5
    pixels = (np.indices(MAP_SHAPE) + 0.5) * image_width / MAP_SHAPE[1]
    places = (pixels - first_centre) / stride
    return ndimage.map_coordinates(cam.numpy(), places, order=1, mode="nearest")


def watched_layers(network: Any) -> dict[int, nn.Module]:
    """The stem, the last block, and some evenly between."""
    stem = STEMS.get(network.settings.backbone.family, "entries.0")
    layers = [network.backbone.get_submodule(stem)]
    layers += [module for module in network.backbone.modules() if type(module).__name__ in BLOCKS]
    layers[-1] = network.stage_norms[-1]  # what the heads read
    return {round(n): layers[round(n)] for n in np.linspace(0, len(layers) - 1, MOST_LAYERS)}


def _encode(network: Any, event: Events) -> tuple[list[Tensor], Any]:
    features: list[Tensor] = []
    hooks = [
        layer.register_forward_hook(lambda _, __, output: features.append(output))
        for layer in watched_layers(network).values()
    ]
    encoded = network.encode(network.batch(event))
    for hook in hooks:
        hook.remove()
    return features, encoded


def maps_of(network: Any, event: Events) -> Array:
    """(4, layers, 60, 120): for the best anchor's score and for ln p, each in both ways."""
    features, (logits, _, log_momentum) = _encode(network, event)
    # An empty place has features too, which would drown the map in a constant.
    with torch.no_grad():
        empty, _ = _encode(network, only_hits(event, np.zeros(event.offsets[-1], bool)))
    family, width = network.settings.backbone.family, network.settings.image_width
    axes = [1 if family in CHANNELS_FIRST else -1] * (len(features) - 1) + [-1]

    def channels_first(layers: Iterable[Tensor]) -> list[Tensor]:
        return [x.detach().movedim(axis, 1)[0] for x, axis in zip(layers, axes, strict=True)]

    changes = channels_first(map(torch.sub, features, empty, strict=True))
    gradients = [
        channels_first(torch.autograd.grad(output, features, retain_graph=True))
        for output in (logits.max(), log_momentum[0, logits.argmax()])
    ]
    cams = [
        [grad_cam(*pair, averaged) for pair in zip(of_output, changes, strict=True)]
        for averaged in (True, False)
        for of_output in gradients
    ]
    return np.array([[on_image(cam, width, family in PATCHED) for cam in row] for row in cams])


def pixels_near(phi: float, theta: float, degrees: float) -> Array:
    rows, columns = (np.indices(MAP_SHAPE) + 0.5) * np.pi / MAP_SHAPE[0]
    label = unit_vectors(np.asarray(phi), np.asarray(theta))
    return degrees_between(unit_vectors(columns - np.pi, rows), label) < degrees


def explain(
    output: Path, models: list[tuple[str, Path]], tables: list[Path], events: int, near_deg: float
) -> None:
    """`near_n` is the share of the last layer's maps within `near_deg` of the label."""
    table = EventTable(tables)
    rows = rows_of(table, "test")[:events]
    sample = table.take(rows)
    # The event of median energy, so that no model's success chooses it.
    shown = sample.sum(sample.hits["energy"]).argsort()[len(rows) // 2]
    labels = zip(sample.columns["true_phi"], sample.columns["true_theta"], strict=True)
    near = np.array([pixels_near(*label, near_deg) for label in labels])

    stored: dict[str, Any] = {"models": [name for name, _ in models], "shown": rows[shown]}
    stored |= {"events": len(rows), "near_deg": near_deg, "near_if_even": near.mean()}
    for number, (_, path) in enumerate(models):
        network = read_model(path)
        maps = np.array([maps_of(network, event) for event in table.batches(rows, 1)])
        last = maps[:, :, -1]  # (events, outputs, rows, columns)
        shares = last / last.sum(axis=(2, 3), keepdims=True).clip(1e-30)
        inside, total = ((shares * mask).sum(axis=(0, 2, 3)) for mask in (near[:, None], 1))
        stored[f"near_{number}"] = inside / np.where(total > 0, total, np.nan)
        stored[f"maps_{number}"] = maps[shown]
        stored[f"layers_{number}"] = list(watched_layers(network))
    with output.open("wb") as file:
        np.savez_compressed(file, **stored)
