"""`hitnet` for anti-neutrons: each hot hit votes for a direction, and the event gives a momentum.

The votes form a heavy-tailed mixture on the sphere. The answer is its geometric median, which is
the direction with the least expected angular bias.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from calolab.antineutron import hitnet_inputs
from calolab.antineutron.hitnet_disturb import disturb
from calolab.antineutron.settings import Hitnet
from calolab.antineutron.sphere import unit_vectors
from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.nn.hit_tools import padded
from calolab.nn.hitnet import UNSEEN, HitEncoder, perceptron
from calolab.training.network import Batch, Network

COVERAGE = 0.68
QUANTILES = (COVERAGE, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
"""Of ln(angular bias), and twice of ln p."""
CONFIDENT_WITHIN = math.radians(10)
MEDIAN_ITERATIONS = 5
ANGLE_WEIGHT, UNCERTAINTY_WEIGHT = 4.0, 0.5
EVENTS_FOR_SCALES = 2048


class Votes(NamedTuple):
    directions: Tensor  # (B, K, 3)
    log_weights: Tensor  # (B, K)
    widths: Tensor  # (B, K), as squared chords

    def squared_chords(self, direction: Tensor) -> Tensor:
        return (self.directions - direction[:, None]).square().sum(dim=-1)

    def log_density(self, direction: Tensor) -> Tensor:
        """A vote falls as (1 + d²/w)⁻², whose integral over the sphere is 4πw / (w + 4)."""
        falls = -2 * (self.squared_chords(direction) / self.widths).log1p()
        integrals = 4 * math.pi * self.widths / (self.widths + 4)
        return (self.log_weights + falls - integrals.log()).logsumexp(dim=1)

    def median(self) -> tuple[Tensor, Tensor]:
        """By Weiszfeld's iteration, with the mean distance that is left."""
        weights, distances = self.log_weights.exp(), self.widths.sqrt()
        for _ in range(MEDIAN_ITERATIONS):
            pulled = ((weights / distances)[..., None] * self.directions).sum(dim=1)
            direction = functional.normalize(pulled, dim=-1)
            distances = (self.squared_chords(direction) + self.widths).sqrt()
        return direction, (weights * distances).sum(dim=1)


class Answer(NamedTuple):
    votes: Votes
    direction: Tensor  # (B, 3)
    log_momentum: Tensor
    quantiles: Tensor  # (B, 3), as QUANTILES
    confidence_logit: Tensor


def _angle_between(first: Tensor, second: Tensor) -> Tensor:
    squares = ((first - second).square().sum(dim=-1), (first + second).square().sum(dim=-1))
    return 2 * torch.atan2(*((square + 1e-10).sqrt() for square in squares))


class Model(Network):
    settings: Hitnet
    levels: Tensor
    corrections: Tensor

    def __init__(self, settings: Hitnet) -> None:
        super().__init__(settings)
        self.describe = hitnet_inputs.Describer(settings.hits)
        self.encoder = HitEncoder(
            settings,
            hitnet_inputs.HIT_FEATURES,
            hitnet_inputs.PAIR_FEATURES,
            hitnet_inputs.SUMMARY_FEATURES,
        )
        self.vote_head = torch.nn.Linear(settings.width, 5)
        torch.nn.init.normal_(self.vote_head.weight, std=0.01)
        self.event_head = perceptron(4 * settings.width + 1, 2 * settings.width, 5)
        self.register_buffer("levels", torch.tensor(QUANTILES), persistent=False)
        self.register_buffer("corrections", torch.zeros(len(QUANTILES)))

    @property
    def events_at_once(self) -> int:
        return 64  # more would spill out of a core's cache

    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        batches = table.batches(training_rows[:EVENTS_FOR_SCALES], self.events_at_once)
        inputs = map(self.batch_on_device, batches)
        self.encoder.fit_scales(self.describe(b["cell"], b["energy"])[0] for b in inputs)

    @torch.no_grad()
    def calibrate(self, table: EventTable, validation_rows: Array) -> None:
        """Shift each quantile until it has the right share of the validation events below it."""
        misses = []
        for events in table.batches(validation_rows, self.events_at_once):
            batch = self.batch_on_device(events)
            misses.append(self._misses(self.answer(batch), batch))
        self.corrections = torch.cat(misses).quantile(self.levels, dim=0).diagonal().clone()

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        return disturb(events, self.settings.disturbed_share, rng)

    def batch(self, events: Events) -> Batch:
        batch, labels = padded(events, ("cell", "energy")), events.columns
        if "true_phi" in labels:
            direction = unit_vectors(labels["true_phi"], labels["true_theta"])
            batch["direction"] = torch.tensor(direction, dtype=torch.float32)
            batch["momentum"] = torch.tensor(labels["true_momentum"], dtype=torch.float32)
        return batch

    def answer(self, batch: Batch) -> Answer:
        event, frames = self.describe(batch["cell"], batch["energy"])
        tokens, pooled = self.encoder(event)
        east, inwards, outwards, weight, width = self.vote_head(tokens).unbind(dim=-1)
        in_frame = torch.stack([0.2 * east, 0.2 * inwards, 1 + outwards], dim=-1)
        votes = Votes(
            functional.normalize((in_frame[..., None] * frames).sum(dim=2), dim=-1),
            (weight + UNSEEN * (~event.exists).float()).log_softmax(dim=1),
            1e-5 + (width - 4).clamp(max=4).exp(),
        )
        direction, spread = votes.median()

        voters = (votes.log_weights.detach().exp()[..., None] * tokens).sum(dim=1)
        log_spread = spread.detach().log()
        outputs = self.event_head(torch.cat([pooled, voters, log_spread[:, None]], dim=1))
        log_momentum, radius, below, above, confidence = outputs.unbind(dim=-1)
        ends = (-functional.softplus(below - 1), functional.softplus(above - 1))
        quantiles = [log_spread + radius, *(log_momentum.detach() + end for end in ends)]
        return Answer(votes, direction, log_momentum, torch.stack(quantiles, dim=1), confidence)

    def _misses(self, answer: Answer, batch: Batch) -> Tensor:
        """(B, 3): how far the truth lies above each quantile."""
        angle = _angle_between(answer.direction.detach(), batch["direction"])
        truths = torch.stack([angle, batch["momentum"], batch["momentum"]], dim=1)
        return truths.log() - answer.quantiles

    def loss(self, batch: Batch) -> Batch:
        answer = self.answer(batch)
        surprise = -answer.votes.log_density(batch["direction"]).mean()
        angles = _angle_between(answer.direction, batch["direction"])
        relative = (answer.log_momentum.exp() / batch["momentum"] - 1).abs().mean()
        misses = self._misses(answer, batch)
        pinball = torch.maximum(self.levels * misses, (self.levels - 1) * misses).sum(dim=1).mean()
        hit = functional.binary_cross_entropy_with_logits(
            answer.confidence_logit, (angles < CONFIDENT_WITHIN).float()
        )
        errors = ANGLE_WEIGHT * angles.mean() + self.settings.momentum_weight * relative
        return {
            "loss": surprise + errors + UNCERTAINTY_WEIGHT * (pinball + hit),
            "mab_deg": angles.mean().rad2deg(),
            "mre_pct": 100 * relative,
        }

    def validation_terms(self, batch: Batch) -> Batch:
        """The score leaves out the loss's own weights, so that a search can vary them."""
        terms = self.loss(batch)
        return terms | {"score": terms["mab_deg"] + terms["mre_pct"] / 3}

    def outputs(self, batch: Batch) -> Batch:
        answer = self.answer(batch)
        return {"direction": answer.direction, "momentum": answer.log_momentum}

    def predict(self, batch: Batch) -> Batch:
        answer = self.answer(batch)
        x, y, z = answer.direction.unbind(dim=-1)
        radius, low, high = (answer.quantiles + self.corrections).exp().unbind(dim=-1)
        return {
            "phi": torch.atan2(y, x),
            "theta": torch.atan2((x * x + y * y).sqrt(), z),
            "momentum": answer.log_momentum.exp(),
            "confidence": answer.confidence_logit.sigmoid(),
            "direction_radius": radius.clamp(max=math.pi),
            "momentum_low": low,
            "momentum_high": high,
        }
