"""The first images of a shard, side by side."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydantic import ImportString

from calolab.events.images import Images
from calolab.plotting.style import panels

ROWS, COLUMNS, WIDTH_INCHES = 4, 4, 12


def draw(output: Path, shard: Path, dense: ImportString[Callable], caption: str) -> None:
    images = Images([shard], dense)
    shown, numbers = images[: ROWS * COLUMNS], images.columns["event"]
    # One scale for each channel, on which the softest pixels can still be seen.
    brightest = shown.max(axis=(0, 2, 3), keepdims=True, initial=1e-12)
    colours = np.moveaxis((shown.clip(0) / brightest) ** 0.3, 1, -1)
    height = WIDTH_INCHES / COLUMNS * shown.shape[2] / shown.shape[3] + 0.3
    figure, axes = panels(ROWS, COLUMNS, height, width=WIDTH_INCHES)
    for axis, picture, number in zip(axes, colours, numbers, strict=False):
        axis.imshow(picture)
        axis.set_title(f"event {number}")
    for axis in axes:
        axis.set_axis_off()
    figure.suptitle(f"{caption} Faint pixels are brightened.", size=10)
    figure.savefig(output)
