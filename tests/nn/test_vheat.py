import numpy as np
import pytest
import scipy.fft
import torch

from calolab.nn.heat import HeatLayer, _transform, dct_matrix
from calolab.nn.vheat import VHeat
from support import reference_file


@pytest.mark.parametrize("name", ["vheat", "vheatk"])
def test_backbone_matches_the_authors_layers(name):
    reference = np.load(reference_file("vheat_reference.npz"))
    prefix = f"{name}/weights/"
    weights = {
        key.removeprefix(prefix): torch.from_numpy(reference[key])
        for key in reference.files
        if key.startswith(prefix)
    }
    backbone = VHeat((64, 128), [8, 16, 32, 64], [2, 1, 1, 1], name == "vheatk").eval()
    backbone.load_authors_weights(weights)
    with torch.no_grad():
        features = backbone(torch.from_numpy(reference["input"]))[-1].permute(0, 3, 1, 2)
    np.testing.assert_allclose(features, reference[f"{name}/output"], atol=1e-4, rtol=0)


def test_transform_is_scipys_orthonormal_dct():
    u = torch.randn(2, 15, 30, 3, generator=torch.Generator().manual_seed(0))
    expected = scipy.fft.dctn(u.numpy(), axes=(1, 2), norm="ortho")
    np.testing.assert_allclose(_transform(u, dct_matrix(15), dct_matrix(30)), expected, atol=1e-5)


def test_drop_path_keeps_the_mean_and_spares_evaluation():
    torch.manual_seed(0)
    layer = HeatLayer(4, 2, 2, k_from_features=True, drop_path=0.25)
    x, branch = torch.zeros(4000, 2, 2, 4), torch.ones(4000, 2, 2, 4)
    dropped = layer._add(x, branch)
    assert (dropped[:, 0, 0, 0] == 0).float().mean() == pytest.approx(0.25, abs=0.03)
    assert dropped.mean() == pytest.approx(1, abs=0.04)
    assert torch.equal(layer.eval()._add(x, branch), branch)
