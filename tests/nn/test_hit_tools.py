import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from calolab.nn.hit_tools import hottest, neighbourhoods


@given(st.lists(st.sampled_from([0.0, 1e-4, 1.0, 1.0000001, 900.0]), min_size=1), st.integers(1, 9))
def test_the_hottest_hits_are_those_of_a_stable_sort(energies, count):
    energy = torch.tensor([energies])
    index, exists = hottest(energy, count)
    by_hand = sorted(np.flatnonzero(energies), key=lambda place: -energies[place])[:count]
    assert index[exists].tolist() == by_hand


@given(st.integers(0, 1000))
def test_neighbourhoods_are_sums_under_the_stated_kernel(seed):
    rng, radii = np.random.default_rng(seed), np.array([0.5, 2.0])
    centres, positions, values = (rng.normal(size=size) for size in ((4, 3), (30, 3), (30, 2)))
    kernels = (1 - (cdist(centres, positions)[:, None] / radii[:, None]) ** 2).clip(0) ** 2
    inputs = (torch.from_numpy(array)[None] for array in (centres, positions, values))
    found = neighbourhoods(*inputs, torch.from_numpy(radii))
    np.testing.assert_allclose(found[0], kernels @ values, atol=1e-9)
