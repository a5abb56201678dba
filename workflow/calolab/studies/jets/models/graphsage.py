"""The write-up's quark/gluon tagger: GraphSAGE (Hamilton et al., arXiv:1706.02216)."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from calolab.events.table import Events
from calolab.models.target_network import TargetNetwork
from calolab.nn.dense import dense
from calolab.studies.jets.inputs.graphs import build_graphs
from calolab.studies.jets.inputs.tensors import hit_tensors
from calolab.studies.jets.settings import QUARK_OR_GLUON, GraphSage
from calolab.targets.classes.head import ClassHead
from calolab.training.network import Batch

FEATURES = 6


class NeighbourSum(torch.autograd.Function):
    """Σⱼ hⱼ with no (N, k, width) tensor, which autograd would make in each direction."""

    @staticmethod
    def forward(context: Any, h: Tensor, neighbours: Tensor) -> Tensor:
        context.save_for_backward(neighbours)
        return F.embedding_bag(neighbours, F.pad(h, (0, 0, 0, 1)), mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        total = gradient.new_zeros(len(gradient) + 1, gradient.shape[1])
        for column in context.saved_tensors[0].T:
            total.index_add_(0, column, gradient)
        return total[:-1], None


class SageLayer(nn.Module):
    """h′ᵢ = W₁ hᵢ + W₂ meanⱼ hⱼ + b, over the neighbours j of i."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs, bias=False)
        self.around = nn.Linear(inputs, outputs)

    def forward(self, h: Tensor, neighbours: Tensor) -> Tensor:
        """h (N, inputs); neighbours (N, k), with N for a missing one."""
        degree = (neighbours < len(h)).sum(dim=1, keepdim=True).clamp(min=1)
        both = torch.cat([h, NeighbourSum.apply(h, neighbours) / degree], dim=1)
        return dense(both, torch.cat([self.own.weight, self.around.weight], 1), self.around.bias)


class Model(TargetNetwork):
    settings: GraphSage

    def __init__(self, settings: GraphSage) -> None:
        super().__init__(settings, [ClassHead(QUARK_OR_GLUON, dtype=torch.float32)])
        widths = [FEATURES, *settings.widths]
        self.scale = (
            nn.BatchNorm1d(FEATURES, affine=False) if settings.standardise else nn.Identity()
        )
        self.layers = nn.ModuleList(SageLayer(*pair) for pair in pairwise(widths))
        self.norms = nn.ModuleList(map(nn.BatchNorm1d, settings.widths))
        self.head = nn.Sequential(
            nn.Linear(2 * widths[-1], settings.head_width),
            nn.ReLU(),
            nn.Dropout(settings.dropout),
            nn.Linear(settings.head_width, 2),
        )

    def head_outputs(self, hits: Batch) -> Tensor:
        """(jets, 2): the logits of gluon and quark."""
        features, neighbours, present = build_graphs(hits, self.settings.nodes, self.settings.k)
        h = self.scale(features)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            h = norm(layer(h, neighbours)).relu_()  # (N, width)
        # h ≥ 0, so zeros in the empty places change neither the maximum nor the sum.
        if len(h) < present.numel():
            places = present.flatten().nonzero()[:, 0]
            h = h.new_zeros(present.numel(), h.shape[1]).index_copy(0, places, h)
        h = h.unflatten(0, present.shape)  # (jets, nodes, width)
        mean = h.sum(dim=1) / present.sum(dim=1, keepdim=True).clamp(min=1)
        return self.head(torch.cat([h.max(dim=1).values, mean], dim=1))

    def inputs(self, events: Events) -> Batch:
        return hit_tensors(events)

    def score(self, terms: dict[str, float]) -> float:
        """The write-up keeps the weights with the best AUC."""
        return -terms["auc"] if "auc" in terms else terms["loss"]
