import numpy as np
import ot
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from calolab.studies.jets.evaluation.distances import frechet, wasserstein_1
from calolab.studies.jets.evaluation.neighbours import nearest_distances
from calolab.studies.jets.generation.sliced_wasserstein import random_directions, sliced_wasserstein

sizes = st.integers(2, 40)


@given(sizes, sizes, sizes)
def test_swd_is_the_square_of_pots(points, dimensions, count):
    torch.manual_seed(points)
    a, b = torch.randn(points, dimensions).double(), torch.rand(points, dimensions).double()
    directions = random_directions(dimensions, count, a.device).double()
    peer = ot.sliced_wasserstein_distance(a.numpy(), b.numpy(), projections=directions.numpy())
    assert sliced_wasserstein(a, b, directions).item() == pytest.approx(peer**2)


def test_swd_of_a_shift_is_its_square_over_the_dimension():
    torch.manual_seed(0)
    a = torch.randn(10, 8)
    assert sliced_wasserstein(a, a + 3, 20_000).item() == pytest.approx(9, rel=0.03)


@pytest.mark.parametrize(("batch", "floor"), [(32, 0.153), (64, 0.082)])
def test_two_gaussian_batches_are_a_known_floor_apart(batch, floor):
    torch.manual_seed(0)
    draws = [sliced_wasserstein(*torch.randn(2, batch, 64), 50) for _ in range(200)]
    assert np.mean(draws) == pytest.approx(floor, rel=0.03)


@given(sizes, sizes)
def test_w1_is_scipys(n, m):
    rng = np.random.default_rng([n, m])
    a, b = rng.poisson(3, (n, 2)), rng.normal(2, 1, (m, 2))
    peer = [wasserstein_distance(a[:, i], b[:, i]) for i in range(2)]
    assert wasserstein_1(a, b) == pytest.approx(peer)


def test_frechet_is_the_square_of_pots_bures_wasserstein():
    rng = np.random.default_rng(0)
    a, b = (rng.normal(shift, 1, (200, 5)) @ rng.normal(size=(5, 5)) for shift in (0, 1))
    peer = ot.gaussian.bures_wasserstein_distance(a.mean(0), b.mean(0), np.cov(a.T), np.cov(b.T))
    assert frechet(a, b) == pytest.approx(peer**2)
    assert frechet(a, a) == pytest.approx(0, abs=1e-6)


def test_nearest_rows_are_found_across_blocks():
    rng = np.random.default_rng(0)
    rows = rng.random((50, 300), np.float32)
    queries = np.vstack([rng.random((9, 300), np.float32), rows[17]])
    found = nearest_distances(queries, np.array_split(rows, [1, 20]))
    assert found == pytest.approx(np.sort(cdist(queries, rows))[:, :2], rel=1e-4)
