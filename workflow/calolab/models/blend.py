"""`combined` for any targets: a trained hit network, and trees on its summary and on the features.

The network is surer of its own training events than of any others, so the trees never see its
answer. The two learn apart, and validation events weigh their raw answers.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize

from calolab.arrays import Array
from calolab.events.features import Features
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.models.hitnet import HitNet
from calolab.models.settings import Blend
from calolab.models.trees import Labelled, TreeModel, numbered
from calolab.progress import Progress
from calolab.seeds import stream
from calolab.settings import Device
from calolab.targets.head import Answer
from calolab.targets.objective import Objective
from calolab.training.batching import in_batches
from calolab.training.model_file import Card, build_model, read_card, read_model, write_model
from calolab.training.network import Batch
from calolab.training.search import best_settings

PREFIX = "network."
DECIMALS = 3
EVENTS_AT_ONCE = 512
# Few validation events are hard, so the weights are drawn towards the plain mean of the answers.
PRIOR = {"network": (0.5, 0.2), "trees": (0.5, 0.2), "offset": (0.0, 0.5)}
Weights = dict[str, float]


def blended(weights: Weights, network: Array, trees: Array) -> Array:
    return weights["network"] * network + weights["trees"] * trees + weights["offset"]


def blending_weights(objective: Objective, network: Array, trees: Array, truth: Array) -> Weights:
    mean, spread = np.array(list(PRIOR.values())).T
    unit = objective.loss_unit(objective.losses(network, truth))

    def cost(values: Array) -> float:
        raw = blended(dict(zip(PRIOR, values, strict=True)), network, trees)
        prior = np.square((values - mean) / spread).sum() / 2
        return objective.losses(raw, truth).sum() / unit + prior

    return dict(zip(PRIOR, minimize(cost, mean, jac="3-point").x.tolist(), strict=True))


class BlendModel(TreeModel):
    settings: Blend
    network: HitNet
    weights: list[Weights]
    corrections: list[float]
    """Of the network's bounds, once they lie around the blend's answer."""

    def examine(self, events: Events) -> tuple[list[Array], Features]:
        """The network's raw answers followed by their bounds, and the trees' features."""
        network = self.network

        def seen(some: Events) -> Batch:
            event = network.describe(network.batch_on_device(some))
            answers = network.answers_for(event)
            parts = [*(answer.raw for answer in answers), *(answer.bounds for answer in answers)]
            return {str(i): part for i, part in enumerate(parts)} | {"summary": event.summary}

        found = in_batches(seen, events, network.events_at_once, network.device)
        features = dict(zip(network.summary_names(), found.pop("summary").T, strict=True))
        rounded = self.rounded(features, self.features(events, **self.options))
        return list(found.values()), {k: v.astype(np.float32) for k, v in rounded.items()}

    def rounded(self, summary: Features, others: Features) -> Features:
        """Or a tree could split on the summary's rounding noise, which differs between batches."""
        spreads = self.network.encoder.summary_scale.spread.tolist()
        each = zip(summary.items(), spreads, strict=True)
        return {k: (v.astype(np.float64) / s).round(DECIMALS) * s for (k, v), s in each} | others

    def joined(self, examined: list[Array], features: Features) -> tuple[list[Array], list[Answer]]:
        """The blend's raw answers, and the network's answers moved to them."""
        raw, bounds = examined[: len(self.targets)], examined[len(self.targets) :]
        joined = list(map(blended, self.weights, raw, self.raw_answers(features), strict=True))
        each = zip(self.network.heads, raw, bounds, joined, strict=True)
        return joined, [
            head.moved(Answer(torch.tensor(own), torch.tensor(ends)), torch.tensor(new).float())
            for head, own, ends, new in each
        ]

    def predict_events(self, events: Events) -> dict[str, Array]:
        raw, answers = self.joined(*self.examine(events))
        bounds = self.network.uncertainties(answers, torch.tensor(self.corrections))
        return self.columns(raw) | {name: values.numpy() for name, values in bounds.items()}

    def examine_split(
        self, table: EventTable, split: str, copies: int, seed: int
    ) -> tuple[list[Array], Labelled]:
        """The split's events, each with so many copies that the network's `augment` changes."""
        rows, rng = rows_of(table, split), stream(seed, "copies")
        progress = Progress(len(rows), f"{split} events")

        def parts() -> Iterator[tuple[Any, ...]]:
            by_length = rows[table.counts[rows].argsort(kind="stable")]
            for done, events in enumerate(table.batches(by_length, EVENTS_AT_ONCE)):
                progress.update(done * EVENTS_AT_ONCE)
                for version in (
                    events,
                    *(self.network.augment(events, rng) for _ in range(copies)),
                ):
                    yield *self.examine(version), version.columns

        answers, *named = zip(*parts(), strict=True)
        joined = ({k: np.concatenate([p[k] for p in part]) for k in part[0]} for part in named)
        return list(map(np.concatenate, zip(*answers, strict=True))), Labelled(*joined)

    def weights_for(
        self, objective: Objective, network: Array, trees: Array, truth: Array
    ) -> Weights:
        return blending_weights(objective, network, trees, truth)

    def weigh(self, examined: list[Array], held_out: Labelled) -> Card:
        """Sets the weights and the corrections, and gives their part of the card."""
        self.weights, card = [], Card()
        for index, trees in enumerate(self.raw_answers(held_out.features)):
            objective, network = self.objectives[index], examined[index]
            truth = objective.truth(held_out.labels)
            self.weights.append(weights := self.weights_for(objective, network, trees, truth))
            parts = {"network": network, "trees": trees, "joined": blended(weights, network, trees)}
            card[numbered("weights", index)] = weights
            card[numbered("validation", index)] = {
                part: objective.standing(raw, truth) for part, raw in parts.items()
            }
        if self.network.levels:
            _, answers = self.joined(examined, held_out.features)
            misses = self.network.misses(answers, self.network.truths(held_out.labels))
            card["corrections"] = self.network.corrections_for(misses.numpy()).tolist()
        self.corrections = card.get("corrections", [])
        return card

    def restore(self, card: Card, arrays: Mapping[str, Array], device: Device) -> None:
        super().restore(card, arrays, device)
        own = {k.removeprefix(PREFIX): v for k, v in arrays.items() if k.startswith(PREFIX)}
        self.network = build_model(card["study"], card["network"]["settings"])
        self.network.restore(card["network"], own, device)
        self.weights = [card[numbered("weights", index)] for index in range(len(self.targets))]
        self.corrections = card.get("corrections", [])


def train(
    output: Path,
    study: str,
    settings: dict[str, Any],
    options: dict[str, Any],
    network: Path,
    tables: list[Path],
    seed: int,
    device: Device,
    journal: None = None,
    training: Path | None = None,
    searched: Path | None = None,
) -> None:
    """`searched` is the journal of other trees' search, whose best setting these take."""
    model, table = build_model(study, best_settings(settings, searched)), EventTable(tables)
    model.network, model.options = read_model(network, device), options
    _, known = model.examine_split(table, "train", model.settings.copies, seed)
    answers, held_out = model.examine_split(table, "validation", 0, seed)
    model.fit(known, held_out, seed, device)
    card = model.card() | {"network": read_card(network)} | model.weigh(answers, held_out)
    card["parameters"] += card["network"]["parameters"]
    beside = {PREFIX + name: values for name, values in model.network.arrays().items()}
    write_model(output, study, card, model.arrays() | beside, training)
