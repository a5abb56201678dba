import pytest
import torch
from torch.nn import functional

from calolab.nn import dense


@pytest.mark.parametrize("shape", [(70, 6), (3, 11, 6), (2, 5, 7, 6)])
def test_values_and_gradients_are_those_of_a_linear_layer(shape, monkeypatch):
    monkeypatch.setattr(dense, "WORTHWHILE_PRODUCTS", 0)
    torch.manual_seed(0)
    given = [torch.randn(size, requires_grad=True) for size in (shape, (9, 6), (9,))]
    ours, theirs = dense.dense(*given), functional.linear(*given)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(out.square().sum(), given) for out in (ours, theirs)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-3)
