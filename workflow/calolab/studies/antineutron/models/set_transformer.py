"""The Set Transformer (Lee et al., 2019): induced set attention, then pooling by attention."""

import torch
from torch import Tensor, nn

from calolab.studies.antineutron.networks.cloud_network import FEATURES, Cloud, CloudNetwork
from calolab.studies.antineutron.settings import SetTransformer


class AttentionBlock(nn.Module):
    """MAB(X, Y) = LayerNorm(H + rFF(H)), where H = LayerNorm(X + Multihead(X, Y, Y))."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.feedforward = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, y: Tensor, padding: Tensor | None = None) -> Tensor:
        h = self.norm1(x + self.attention(x, y, y, padding, need_weights=False)[0])
        return self.norm2(h + self.feedforward(h))


class LearntQueries(nn.Module):
    """MAB(I, X) for learnt vectors I: the inducing points of an ISAB, or the seed of a PMA."""

    def __init__(self, count: int, width: int, heads: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(nn.init.xavier_uniform_(torch.empty(count, width)))
        self.block = AttentionBlock(width, heads)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        return self.block(self.queries.expand(len(x), -1, -1), x, padding)


class Model(CloudNetwork):
    def __init__(self, settings: SetTransformer) -> None:
        super().__init__(settings, settings.width)
        size, layers = (settings.width, settings.heads), range(settings.layers)
        self.embedding = nn.Linear(FEATURES, settings.width)
        self.induce = nn.ModuleList(LearntQueries(settings.inducing_points, *size) for _ in layers)
        self.spread = nn.ModuleList(AttentionBlock(*size) for _ in layers)
        self.pool, self.decoder = LearntQueries(1, *size), AttentionBlock(*size)

    def summarise(self, cloud: Cloud) -> Tensor:
        x, padding = self.embedding(cloud.features), ~cloud.present
        for induce, spread in zip(self.induce, self.spread, strict=True):
            x = spread(x, induce(x, padding))  # ISAB
        pooled = self.pool(x, padding)
        return self.decoder(pooled, pooled)[:, 0]
