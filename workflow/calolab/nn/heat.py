"""The heat-conduction operator, HCO (Wang et al., vHeat), and ViC's HCO-K.

Tensors are (batch, height, width, channels) throughout, so linear layers and norms copy nothing.
"""

import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.nn.dense import Dense, dense

Operator = Literal["hco_k", "hco", "convolution", "attention"]
CHANNELS_PER_HEAD = 32


class Convolution(nn.Conv2d):
    """A 3 × 3 convolution for tensors with their channels last."""

    def __init__(
        self, inputs: int, outputs: int, stride: int = 1, groups: int = 1, bias: bool = True
    ):
        super().__init__(inputs, outputs, 3, stride, padding=1, groups=groups, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


def dct_matrix(size: int) -> Tensor:
    """The orthonormal DCT-II, (frequency, position). Its transpose is its inverse."""
    n = torch.arange(size, dtype=torch.float64)
    matrix = torch.cos(math.pi * n[:, None] * (n + 0.5) / size) * math.sqrt(2 / size)
    matrix[0] /= math.sqrt(2)
    return matrix.float()


def _transform(u: Tensor, along_y: Tensor, along_x: Tensor) -> Tensor:
    batch, height, width, channels = u.shape
    u = torch.bmm(along_y.expand(batch, -1, -1), u.reshape(batch, height, -1))
    u = torch.bmm(along_x.expand(batch * height, -1, -1), u.view(-1, width, channels))
    return u.view(batch, height, width, channels)


class HeatConduction(nn.Module):
    """Equation 3: Uᵗ = IDCT(DCT(U⁰) · exp(−k (ωx² + ωy²))), gated and projected."""

    dct_y: Tensor
    dct_x: Tensor
    decay_rate: Tensor

    def __init__(self, channels: int, height: int, width: int, k_from_features: bool) -> None:
        super().__init__()
        self.dwconv = Convolution(channels, channels, groups=channels)
        self.linear = Dense(channels, 2 * channels)
        self.to_k = Dense(channels, channels)
        self.feat_to_k = Dense(channels, channels) if k_from_features else None
        self.out_norm = nn.LayerNorm(channels)
        self.out_linear = Dense(channels, channels)

        omega_y, omega_x = (math.pi * torch.arange(size) / size for size in (height, width))
        decay_rate = -(omega_y[:, None, None] ** 2 + omega_x[:, None] ** 2)  # (height, width, 1)
        self.register_buffer("decay_rate", decay_rate, persistent=False)
        self.register_buffer("dct_y", dct_matrix(height), persistent=False)
        self.register_buffer("dct_x", dct_matrix(width), persistent=False)

    def forward(self, x: Tensor, frequency_embedding: Tensor) -> Tensor:
        f = self.dwconv(x)
        # Two products, because halves of one would be strided and slow every later step.
        halves = zip(self.linear.weight.chunk(2), self.linear.bias.chunk(2), strict=True)
        u, z = (dense(f, weight, bias) for weight, bias in halves)
        k = self.to_k(frequency_embedding)
        if self.feat_to_k is not None:
            k = k + self.feat_to_k(f)
        spectrum = _transform(u, self.dct_y, self.dct_x) * torch.exp(k.relu() * self.decay_rate)
        u = _transform(spectrum, self.dct_y.T, self.dct_x.T)
        return self.out_linear(self.out_norm(u) * functional.silu(z))


class LocalMixing(Convolution):
    """Table V's convolution, in the place of the operator."""

    def forward(self, x: Tensor, _: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x)


class SelfAttention(nn.Module):
    """Table V's attention among all places. The stage's embedding tells it their positions."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        heads = math.gcd(channels, max(1, channels // CHANNELS_PER_HEAD))
        self.attention = nn.MultiheadAttention(channels, heads, batch_first=True)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        places = (x + embedding).flatten(1, 2)
        return self.attention(places, places, places, need_weights=False)[0].reshape_as(x)


def _operator(name: Operator, channels: int, height: int, width: int) -> nn.Module:
    if name == "convolution":
        return LocalMixing(channels, channels)
    if name == "attention":
        return SelfAttention(channels)
    return HeatConduction(channels, height, width, k_from_features=name == "hco_k")


class HeatLayer(nn.Module):
    """Figure 5: the operator and an MLP, each behind a norm and beside a shortcut."""

    def __init__(
        self, channels: int, height: int, width: int, operator: Operator, drop_path: float
    ) -> None:
        super().__init__()
        self.drop_path = drop_path
        self.norm1 = nn.LayerNorm(channels)
        self.op = _operator(operator, channels, height, width)
        self.norm2 = nn.LayerNorm(channels)
        self.fc1 = Dense(channels, 4 * channels)
        self.fc2 = Dense(4 * channels, channels)

    def _add(self, x: Tensor, branch: Tensor) -> Tensor:
        if not self.training or not self.drop_path:
            return x + branch
        kept = x.new_empty(len(x), 1, 1, 1).bernoulli_(1 - self.drop_path)
        return torch.addcmul(x, branch, kept / (1 - self.drop_path))

    def forward(self, x: Tensor, frequency_embedding: Tensor) -> Tensor:
        x = self._add(x, self.op(self.norm1(x), frequency_embedding))
        return self._add(x, self.fc2(functional.gelu(self.fc1(self.norm2(x)))))


class HeatStage(nn.Module):
    """Layers at one resolution, which share a frequency embedding."""

    def __init__(
        self, channels: int, height: int, width: int, operator: Operator, drop_paths: list[float]
    ) -> None:
        super().__init__()
        self.frequency_embedding = nn.Parameter(0.02 * torch.randn(height, width, channels))
        self.frequency_embedding.requires_grad_(bool(drop_paths) and operator != "convolution")
        self.layers = nn.ModuleList(
            HeatLayer(channels, height, width, operator, rate) for rate in drop_paths
        )
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, self.frequency_embedding)
        return x
