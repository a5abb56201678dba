import json
import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.detector.crystals import centres_cm
from calolab.studies.antineutron.inputs.colours import colour_of
from calolab.studies.antineutron.inputs.images import Painter, sparse_images
from calolab.targets.directions.sphere import angles
from support import make_events, reference_file

# Table I, as printed.
LAYERS = [2, 2, 3, 2, 2, 2, 1, 5, 4, 5, 16, 5, 4, 5, 1, 2, 2, 2, 3, 2, 2]
CELLS = [0, 0, 0, 64, 80, 96, 0, 120, 120, 120, 120, 120, 120, 120, 0, 96, 80, 64, 0, 0, 0]
WIDTHS = [30, 24, 20, 15, 12, 10, 10, 8, 8, 8, 8, 8, 8, 8, 10, 10, 12, 15, 20, 24, 30]
HEIGHTS = [8, 8, 7, 6, 6, 5, 5, 5, 6, 7, 8, 7, 6, 5, 5, 5, 6, 6, 7, 8, 8]


def table_one_boxes():
    boxes, top = [], 0
    for layers, cells, width, height in zip(LAYERS, CELLS, WIDTHS, HEIGHTS, strict=True):
        for _ in range(layers):
            boxes += [[i * width, top, (i + 1) * width, top + height] for i in range(cells)]
            top += height
    return boxes


def published_colour(energy):
    lg = math.log10(energy)
    if lg < -2.3:
        return 0, 0, max(lg + 3.3, 0) ** 0.5
    if lg < -1.3:
        return 0, (lg + 2.3) ** 0.6, 0
    return min(math.atan((lg + 1.3) * 2.5) / math.atan(3), 1), 0, 0


def test_cells_are_table_one():
    assert grid.CELL_BOXES.tolist() == table_one_boxes()


def test_crystals_map_one_to_one_onto_cells():
    cells = grid.cell_at(*grid.to_pixels(*angles(centres_cm())))
    assert sorted(cells) == list(range(6240))


def test_boxes_are_those_of_the_real_events():
    real = json.loads(reference_file("besiii_antineutron_50.json").read_text())
    crystal_boxes = grid.CELL_BOXES[grid.cell_at(*grid.to_pixels(*angles(centres_cm())))]
    hit_boxes = {tuple(box) for image in real["images"] for box in image["xyxy"]}
    assert len(hit_boxes) > 2000
    assert hit_boxes <= set(map(tuple, crystal_boxes.tolist()))

    phi, theta, boxes = ([a[k] for a in real["annotations"]] for k in ("phi_RM", "the_RM", "bbox"))
    x, y, width, height = grid.pseudo_boxes(phi, theta, 10).T
    ours = np.stack([x - width / 2, y - height / 2, width, height], axis=1)
    np.testing.assert_allclose(ours, boxes, atol=1e-6)


def test_a_box_on_the_seam_keeps_its_centre_and_size():
    left, right = grid.pseudo_boxes([-np.pi + 0.01, np.pi - 0.01], [1.5, 1.5], 10)
    assert left == pytest.approx([0.01 / (2 * np.pi) * 960, 1.5 / np.pi * 480, 80, 80])
    assert right[0] == pytest.approx(960 - left[0])
    assert grid.cell_at(*grid.to_pixels([np.pi], [1.5])) == grid.cell_at(
        *grid.to_pixels([-np.pi], [1.5])
    )


@pytest.mark.parametrize(
    ("energy", "channel", "brightness"), [(5e-4, 2, 0), (1e-5, 2, 0), (0.8, 0, 1), (2.0, 0, 1)]
)
def test_colours_are_clamped_at_both_ends(energy, channel, brightness):
    assert [v.item() for v in colour_of(np.array([energy]))] == [channel, brightness]


hits = st.dictionaries(st.integers(0, 6239), st.floats(5e-4, 2), max_size=30)
PAINTERS = {width: Painter(width) for width in (960, 240, 120, 60)}


@given(st.lists(hits, min_size=1, max_size=2), st.sampled_from(list(PAINTERS)))
def test_images_are_those_painted_box_by_box(events, width):
    expected, boxes = torch.zeros(len(events), 3, 480, 960), table_one_boxes()
    for image, event in zip(expected, events, strict=True):
        for cell, energy in event.items():
            left, top, right, bottom = boxes[cell]
            image[:, top:bottom, left:right] = torch.tensor(published_colour(energy))[:, None, None]
    table = make_events({"cell": events, "energy": [e.values() for e in events]})
    torch.testing.assert_close(
        PAINTERS[width](sparse_images(table)),
        torch.nn.functional.avg_pool2d(expected, 960 // width),
    )
