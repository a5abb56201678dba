"""The hit network's encoder: attention among an event's hottest hits, steered by their geometry.

A study describes an event by numbers that its detector's symmetries leave unchanged.
Nothing here knows a hit's place in the list, so their order cannot matter.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

UNSEEN = -1e4  # as a logit; finite, so that an empty event gives numbers too


class Description(NamedTuple):
    """An event as the network sees it. All must be finite, also for hits that do not exist."""

    hits: Tensor
    """(events, K, F): each hot hit, with sums over the soft hits around it."""
    pairs: Tensor
    """(events, K, K, P): hit j as seen from hit i, in numbers of order 1."""
    summary: Tensor
    """(events, S): the whole event, soft hits included."""
    exists: Tensor
    """(events, K)"""
    frames: Tensor | None = None
    """(events, K, 3, 3): each hot hit's own axes, in which it votes for a direction."""
    own: Any = None
    """Whatever else the study's network reads."""


class Standardiser(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))

    def fit(self, rows: Tensor) -> None:
        if len(rows) > 1:
            spread = rows.std(dim=0)
            self.mean, self.spread = rows.mean(dim=0), torch.where(spread > 1e-6, spread, 1)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class GeometricLayer(nn.Module):
    """Pairs bias the attention, and each head also reports where the hits that it chose lie."""

    def __init__(self, width: int, heads: int, pair_features: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.attention_norm, self.update_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.pair_bias = nn.Parameter(torch.randn(heads, pair_features) / pair_features**0.5)
        self.merge = nn.Linear(width + heads * pair_features, width)
        self.update = perceptron(width, 2 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor, pairs: Tensor, hidden: Tensor) -> Tensor:
        """Tokens (B, K, W), pairs (B, P, K, K), and `hidden` (B, 1, 1, K) to add to the logits."""
        mixed = self.query_key_value(self.attention_norm(tokens)).unflatten(-1, (3, self.heads, -1))
        query, key, value = mixed.permute(2, 0, 3, 1, 4).unbind()  # each (B, H, K, W / H)
        bias = self.pair_bias.expand(pairs.shape[0], -1, -1) @ pairs.flatten(2)
        logits = (self.scale * query) @ key.transpose(2, 3)
        attention = (logits + bias.view_as(logits) + hidden).softmax(dim=-1)  # (B, H, K, K)
        content = (attention @ value).transpose(1, 2).flatten(2)
        places = (attention.transpose(1, 2) @ pairs.permute(0, 2, 3, 1)).flatten(2)  # (B, K, H P)
        tokens = tokens + self.dropout(self.merge(torch.cat([content, places], dim=-1)))
        return tokens + self.dropout(self.update(self.update_norm(tokens)))


class HitEncoder(nn.Module):
    """Gives a token (events, K, width) for each hot hit, and (events, 3 width) for the event."""

    def __init__(
        self, settings: Any, hit_features: int, pair_features: int, summary_features: int
    ) -> None:
        super().__init__()
        width = settings.width
        self.hit_scale = Standardiser(hit_features)
        self.summary_scale = Standardiser(summary_features)
        self.embed_hits = perceptron(hit_features, width, width)
        self.embed_summary = perceptron(summary_features, 2 * width, 2 * width)
        self.layers = nn.ModuleList(
            GeometricLayer(width, settings.heads, pair_features, settings.dropout)
            for _ in range(settings.layers)
        )
        self.norm, self.importance = nn.LayerNorm(width), nn.Linear(width, 1)

    def fit_scales(self, descriptions: Iterable[Description]) -> None:
        """From training events."""
        hits, summaries = zip(*((d.hits[d.exists], d.summary) for d in descriptions), strict=True)
        self.hit_scale.fit(torch.cat(hits))
        self.summary_scale.fit(torch.cat(summaries))

    def forward(self, event: Description) -> tuple[Tensor, Tensor]:
        context, summary = self.embed_summary(self.summary_scale(event.summary)).chunk(2, dim=-1)
        tokens = self.embed_hits(self.hit_scale(event.hits)) + context[:, None]
        hidden = UNSEEN * (~event.exists).to(tokens.dtype)
        pairs = event.pairs.permute(0, 3, 1, 2).contiguous()
        for layer in self.layers:
            tokens = layer(tokens, pairs, hidden[:, None, None])
        tokens = self.norm(tokens) * event.exists[..., None]
        chosen = (self.importance(tokens) + hidden[..., None]).softmax(dim=1)
        pooled = [tokens.mean(dim=1), (chosen * tokens).sum(dim=1), summary]
        return tokens, torch.cat(pooled, dim=-1)
