"""A linear layer that is twice as fast on AMD's CPUs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WORTHWHILE_PRODUCTS = 2**21


def dense(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`. On a CPU that calls MKL, which leaves AMD's AVX-512 unused."""
    if (
        not x.is_cpu
        or torch.compiler.is_compiling()
        or x.numel() * len(weight) < WORTHWHILE_PRODUCTS
    ):
        return functional.linear(x, weight, bias)
    # A dilation does nothing to a 1 × 1 kernel, but sends it and its gradients to oneDNN.
    image = x.reshape(1, -1, x.shape[-2], x.shape[-1]).permute(0, 3, 1, 2)
    out = functional.conv2d(image, weight[:, :, None, None], bias, dilation=2)
    return out.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


class Dense(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return dense(x, self.weight, self.bias)
