"""The COCO-style JSON of ViC's authors, streamed: their largest file holds 100,000 events."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import check_readable, refuse
from calolab.events.formats.json_records import records
from calolab.events.table import Events, offsets_of
from calolab.studies.antineutron.detector.grid import CELL_BOXES, WIDTH, cell_at

LABELS = ("p_RM", "phi_RM", "the_RM")
NUMBERS = ("runid", "evtid")
IMAGES_PER_CHUNK = 2000


def _labels(path: Path) -> dict[int, list[float]]:
    labels: dict[int, list[float]] = {}
    for annotation in records(path, "annotations"):
        image, values = annotation["image_id"], [annotation[name] for name in LABELS]
        if labels.setdefault(image, values) != values:
            raise CalolabError(f"{path}: image {image} has two different annotations")
    return labels


def _truth(path: Path, images: list[Any], labels: dict[int, list[float]]) -> dict[str, Array]:
    for image in images:
        if image["id"] not in labels:
            raise CalolabError(f"{path}: image {image['id']} has no annotation")
    truth = np.array([labels[image["id"]] for image in images], np.float64)
    return dict(zip(LABELS, truth.T, strict=True))


def _to_events(path: Path, images: list[Any], truth: dict[str, Array], start: int) -> Events:
    for image in images:
        if len(image["m_eng"]) != len(image["xyxy"]):
            raise CalolabError(f"{path}: image {image['id']} has unequal m_eng and xyxy")
    flat = [edge for image in images for box in image["xyxy"] for edge in box]
    boxes = np.array(flat, np.int64).reshape(-1, 4)
    energy = np.array([energy for image in images for energy in image["m_eng"]], np.float64)
    cell = cell_at(boxes[:, 0] % WIDTH, boxes[:, 1])
    events = Events(
        offsets_of([len(image["m_eng"]) for image in images]),
        {"cell": cell, "m_eng": energy},
        {
            "entry": start + np.arange(len(images)),
            "id": np.array([image["id"] for image in images], np.int64),
            **{k: np.array([image[k] for image in images]) for k in NUMBERS if k in images[0]},
            **truth,
        },
    )
    check_readable(path, events)
    astray = (CELL_BOXES[cell] != boxes).any(axis=1)
    refuse(path, events, True, astray, boxes[:, 1], "a box at y = {} is no crystal's at 960 × 480")
    return events


def read_coco(path: Path, labelled: bool) -> Iterator[Events]:
    """Every image, in order, with hits `cell` and `m_eng`."""
    start = 0
    try:
        labels, images = _labels(path) if labelled else {}, records(path, "images")
        while chunk := list(islice(images, IMAGES_PER_CHUNK)):
            yield _to_events(path, chunk, _truth(path, chunk, labels) if labelled else {}, start)
            start += len(chunk)
    except KeyError as error:
        raise CalolabError(f"{path}: an image or an annotation lacks {error}") from error
    except (ijson.JSONError, ValueError, TypeError, OverflowError) as error:
        # The parser's second line quotes the text, such as a NaN, which JSON cannot hold.
        reason = " ".join(str(error).partition("(right here)")[0].split())
        raise CalolabError(
            f"{path} is not the authors' JSON, or is cut short ({reason})"
        ) from error
    if not start:
        raise CalolabError(f"{path} has no `images`")
