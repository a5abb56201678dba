"""The hit network for any calorimeter. Numbers and directions add to a linear start."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.arrays import Array
from calolab.events.subset import spread_over
from calolab.events.table import Events, EventTable
from calolab.models.hitnet import HitNet
from calolab.nn.hit_tools import pick
from calolab.nn.hitnet import Description
from calolab.studies.custom.features.hot_hits import chosen_hits, hit_features, pair_features, waves
from calolab.studies.custom.features.shower import TINY, Shower, ShowerFinder
from calolab.studies.custom.features.summary import Summariser, names_of
from calolab.studies.custom.inputs.symmetries import transformed
from calolab.studies.custom.models.linear_start import FOR_NUMBERS, fit_start
from calolab.studies.custom.settings import SurveyedHitnet
from calolab.targets.directions.head import DirectionHead
from calolab.targets.head import Answer, Head
from calolab.targets.numbers.head import NumberHead
from calolab.training.batching import batches_by_length
from calolab.training.network import Batch

EMBEDDING, POOLED = 8, 16
LARGEST_CHANGE = 4.0  # to a number's start, or one freak event could derail the training
FIRST_CHORD = 0.135  # a vote's width when its output is zero


class LinearStart(nn.Module):
    weights: Tensor
    unit: Tensor
    """Its mean error, in which the network's outputs are counted."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(inputs + 1, outputs))
        self.register_buffer("unit", torch.tensor(1.0))

    def fit(self, inputs: Tensor, truth: Tensor, shares: Tensor) -> None:
        given = (part.cpu().numpy() for part in (inputs, truth, shares))
        self.weights[:] = torch.tensor(fit_start(*given))
        errors = (self(inputs) - truth).norm(dim=1)
        self.unit[...] = ((errors * shares).sum() / shares.sum()).clamp(1e-4, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        answer = inputs @ self.weights[:-1] + self.weights[-1]
        return functional.normalize(answer, dim=-1) if answer.shape[-1] == 3 else answer


class Model(HitNet):
    settings: SurveyedHitnet
    indices = ("detector", "cell")
    events_at_once = 128

    def __init__(self, settings: SurveyedHitnet) -> None:
        scales, targets = settings.survey.scales, settings.survey.targets
        self.values = ("energy", *scales.axes, *scales.extra_names)
        super().__init__(settings, [self.head_types[target.kind](target) for target in targets])

    def add_own_parts(self) -> None:
        scales = self.settings.survey.scales
        self.finder, self.summariser = ShowerFinder(scales), Summariser(scales)
        self.names = names_of(self.summariser(self.finder(self.one_hit), self.finder.half_extent))
        self.for_numbers = [i for i, name in enumerate(self.names) if name.startswith(FOR_NUMBERS)]
        if scales.embedded:
            self.cells = nn.Embedding(scales.embedded + 1, EMBEDDING + POOLED, padding_idx=0)
            nn.init.normal_(self.cells.weight[1:], std=0.05)
        vectors = self.describe(self.one_hit).own["vectors"].shape[-1]
        sizes = {"number": (len(self.for_numbers), 1), "direction": (vectors, 3)}
        self.starts = nn.ModuleList(
            LinearStart(*sizes.get(target.kind, (0, 0))) for target in self.targets
        )

    def summary_names(self) -> list[str]:
        return self.names

    def _vectors(self, shower: Shower, index: Tensor) -> Tensor:
        """(B, K, V): what a hit's vote for a direction starts from."""
        half, axes = self.finder.half_extent, shower.axes
        outwards = functional.normalize(shower.centroids[:, -1:], dim=2)
        towards_beam = functional.normalize(shower.moments @ self.finder.forward_axis, dim=2)
        whole = [axes, towards_beam, axes[:, -1:] * (axes[:, -1:] * outwards).sum(2, keepdim=True)]
        whole += [outwards, shower.centroids[:, [2, -1]] / half]
        own = waves(pick(shower.place, index) / half)
        if shower.place.shape[2] == 2:  # as for θ and φ, whose waves multiply
            pairs = own.unflatten(2, (-1, 2))
            own = torch.cat([own, (pairs[..., :1] * pairs[..., None, :, 1]).flatten(2)], dim=2)
        shared = torch.cat(whole, dim=1).flatten(1)[:, None].expand(-1, index.shape[1], -1)
        return torch.cat([own, shared], dim=2)

    def describe(self, hits: Batch) -> Description:
        scales, half = self.settings.survey.scales, self.finder.half_extent
        shower = self.finder(hits)
        index, exists = chosen_hits(shower, self.settings.hits)
        features = hit_features(shower, index, half, scales.size)
        summary = torch.cat(list(self.summariser(shower, half).values()), dim=1)
        own = {"vectors": self._vectors(shower, index), "energy": shower.energy.gather(1, index)}
        if scales.embedded:
            each, pooled = self.cells(hits["cell"]).split([EMBEDDING, POOLED], dim=2)
            features = torch.cat([features, pick(each, index)], dim=2)
            weights = torch.stack([shower.energy, shower.energy.sqrt()], dim=1)
            own["cells"] = (10 * weights / (weights.sum(2, keepdim=True) + TINY) @ pooled).flatten(
                1
            )
        pairs = pair_features(pick(shower.place, index))
        return Description(features, pairs, summary, exists, own=own)

    def own_features(self, event: Description) -> list[Tensor]:
        return [event.own["cells"]] if "cells" in event.own else []

    def _start_of(self, head: Head) -> LinearStart:
        return self.starts[self.heads.index(head)]  # type: ignore[return-value]

    def vote_outputs(self, tokens: Tensor, event: Description) -> Sequence[Tensor]:
        found = []
        for head, outputs in zip(self.voting, super().vote_outputs(tokens, event), strict=True):
            start, (change, weight, width) = self._start_of(head), outputs.split([3, 1, 1], dim=2)
            vote = start(event.own["vectors"]) + start.unit * change
            found.append(torch.cat([vote, weight, width + 2 * (start.unit / FIRST_CHORD).log()], 2))
        return found

    def answers_for(self, event: Description) -> list[Answer]:
        answers = super().answers_for(event)
        for index, head in enumerate(self.heads):
            if isinstance(head, NumberHead):
                start, (raw, bounds, _) = self._start_of(head), answers[index]
                change = LARGEST_CHANGE * (start.unit * raw / LARGEST_CHANGE).tanh()
                centre = start(event.summary[:, self.for_numbers]) + change
                answers[index] = Answer(
                    centre, centre.detach() + start.unit * (bounds - raw.detach())
                )
        return answers

    def weighted(self, head: Head, loss: Tensor) -> Tensor:
        """So that a number counts as much whatever its precision."""
        return loss / (2 * self._start_of(head).unit) if isinstance(head, NumberHead) else loss

    def score(self, terms: dict[str, float]) -> float:
        return terms["loss"]

    @torch.no_grad()
    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        super().fit_preprocessing(table, training_rows)
        events, parts = table.take(spread_over(training_rows)), []
        for rows in batches_by_length(events.counts, self.events_at_once):
            event = self.describe(batch := self.batch_on_device(events.take(rows)))
            truths = {name: values for name, values in batch.items() if name.startswith("true_")}
            shares = event.own["energy"] * event.exists
            shares = shares / (shares.sum(dim=1, keepdim=True) + TINY)
            parts.append(truths | event.own | {"summary": event.summary, "shares": shares})
        found = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        for head in self.heads:
            truth, shares = found[f"true_{head.target.name}"], found["shares"]
            if isinstance(head, NumberHead):
                inputs = found["summary"][:, self.for_numbers]
                self._start_of(head).fit(inputs, truth, shares.sum(dim=1))
            elif isinstance(head, DirectionHead):
                each = truth.repeat_interleave(shares.shape[1], dim=0)
                self._start_of(head).fit(found["vectors"].flatten(0, 1), each, shares.flatten())

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        symmetries = self.settings.symmetries
        return transformed(events, symmetries, self.settings.survey, rng) if symmetries else events
