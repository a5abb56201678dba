import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates
from torchvision import ops

from calolab.nn import dino
from calolab.nn.deformable import DeformableAttention

SHAPES = [(4, 8), (2, 4)]
boxes = st.tuples(*[st.floats(0.3, 0.7)] * 2, *[st.floats(0.02, 0.4)] * 2)


@torch.no_grad()
def test_deformable_attention_is_its_papers_sum_over_heads_levels_and_points():
    torch.manual_seed(0)
    layer = DeformableAttention(6, heads=2, points=3, shapes=SHAPES)
    for parameter in layer.parameters():
        parameter.normal_(std=0.5)
    queries, maps = torch.randn(2, 5, 6), torch.randn(2, 40, 6)
    centres, units = torch.rand(2, 5, 2), 0.2 * torch.rand(2, 5, 2, 2)

    offsets = layer.offsets(queries).view(2, 5, 2, 2, 3, 2)
    weights = layer.weights(queries).view(2, 5, 2, 6).softmax(-1).view(2, 5, 2, 2, 3)
    values, read = layer.values(maps).split([32, 8], dim=1), torch.zeros(2, 5, 6)
    for image, query, channel, level, point in itertools.product(*map(range, (2, 5, 6, 2, 3))):
        place, (height, width) = (image, query, channel // 3, level, point), SHAPES[level]
        x, y = (centres[image, query] + offsets[place] * units[image, query, level]).tolist()
        plane = values[level][image, :, channel].view(height, width).numpy()
        pixel = [[y * height - 0.5], [x * width - 0.5]]
        value = map_coordinates(plane, pixel, order=1, mode="grid-constant").item()
        read[image, query, channel] += weights[place] * value
    torch.testing.assert_close(layer(queries, centres, units, maps), layer.output(read))


@given(boxes, boxes, st.floats(0, 1))
def test_generalised_iou_is_torchvisions_wherever_the_seam_lies(first, second, turn):
    pair = torch.tensor([first, second])
    expected = ops.generalized_box_iou(*ops.box_convert(pair, "cxcywh", "xyxy")[:, None]).item()
    pair[:, 0] = (pair[:, 0] + turn) % 1
    assert dino.generalised_iou(*pair).item() == pytest.approx(expected, abs=1e-4)


def test_negatives_are_moved_further_than_positives():
    torch.manual_seed(0)
    truth = torch.tensor([[0.5, 0.5, 0.1, 0.2]])
    noised = dino.noised_boxes(truth, 500)[0]
    noised = noised[
        (noised[:, 2:] > dino.EDGE).all(dim=1).view(-1, 2).all(dim=1).repeat_interleave(2)
    ]
    edges = [ops.box_convert(box, "cxcywh", "xyxy") for box in (noised, truth)]
    moved = (edges[0] - edges[1]).abs() / truth[:, 2:].repeat(1, 2)
    assert np.quantile(moved[0::2], [0, 1]) == pytest.approx([0, 0.5], abs=0.01)
    assert np.quantile(moved[1::2], [0, 1]) == pytest.approx([0.5, 1], abs=0.01)


def test_denoising_queries_tell_the_others_nothing():
    torch.manual_seed(0)
    network = dino.Dino([3], SHAPES, 8, 2, 2, 16, encoder_layers=1, decoder_layers=2, queries=3)
    encoded, noised = network.encode([torch.randn(1, 3, 4, 8)]), torch.rand(1, 4, 4)
    other = torch.cat([noised[:, :2], torch.rand(1, 2, 4)], dim=1)
    none, one, two = (
        network.decode(*encoded, b)[-1].features for b in (noised[:, :0], noised, other)
    )
    torch.testing.assert_close(one[:, :3], none)
    torch.testing.assert_close(one[:, :5], two[:, :5])
    assert not torch.allclose(one[:, 5:], two[:, 5:])
