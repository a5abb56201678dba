import numpy as np
import pytest
import scipy.fft
import torch

from calolab.nn.heat import HeatLayer, _transform, dct_matrix


def test_transform_is_scipys_orthonormal_dct():
    u = torch.randn(2, 15, 30, 3, generator=torch.Generator().manual_seed(0))
    expected = scipy.fft.dctn(u.numpy(), axes=(1, 2), norm="ortho")
    np.testing.assert_allclose(_transform(u, dct_matrix(15), dct_matrix(30)), expected, atol=1e-5)


def test_drop_path_keeps_the_mean_and_spares_evaluation():
    torch.manual_seed(0)
    layer = HeatLayer(4, 2, 2, operator="hco_k", drop_path=0.25)
    x, branch = torch.zeros(4000, 2, 2, 4), torch.ones(4000, 2, 2, 4)
    dropped = layer._add(x, branch)
    assert (dropped[:, 0, 0, 0] == 0).float().mean() == pytest.approx(0.25, abs=0.03)
    assert dropped.mean() == pytest.approx(1, abs=0.04)
    assert torch.equal(layer.eval()._add(x, branch), branch)
