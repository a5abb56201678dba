"""The hit network for HERD: attention among the hits least like an electron's.

Its inputs are unchanged by reflections in x, y and z, so it needs no mirrored events.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.herd.classifier import ShowerClassifier, labels, loss_terms, shortest_first
from calolab.herd.frame import Frame, FrameFinder
from calolab.herd.settings import Hitnet
from calolab.herd.shapes import hardness, shape_features, surprise
from calolab.herd.shifts import draw_steps, moved
from calolab.nn.hit_tools import hottest, padded, pick
from calolab.nn.hitnet import Description, HitEncoder, perceptron
from calolab.training.network import Batch

SCALING_EVENTS = 2048
VOTE_WIDTH, VOTES = 24, 8  # small, since every hit passes through
SURPRISE_WEIGHT = 0.7  # 0 would attend to the hottest hits, and 1 to the least expected


class Seen(NamedTuple):
    event: Description
    all_hits: Tensor  # (B, H, F), the soft ones too
    shares: Tensor  # (B, H), alike for each hit, and zero for padding


def hit_features(frame: Frame) -> Tensor:
    """(B, H, F), each of order 1."""
    energy, past = hardness(frame.energy), frame.depth - frame.centre
    columns = [
        energy / 2 - 1,
        (frame.energy / frame.deposit).sqrt() * 3,
        surprise(frame),
        (frame.radius + 1).log() * 2 - 3,
        (frame.depth / 6).asinh() * 2 - 3,
        (past / 6).asinh(),
        ((frame.path - frame.depth) / 10).tanh(),
        (frame.margin / 6).tanh() * 2 - 1,
        (energy - hardness(frame.beside.sum(2))) / 2,
        (energy - hardness(frame.beside.amax(2))) / 2,
        frame.beside.sign().sum(2) / 2 - 1,
        frame.offset.abs().amax(2).clamp(max=6) / 2 - 2,  # whether the axis crosses the cube
        (hardness(frame.deposit) / 2 - 3).expand_as(energy),
        (frame.centre / 10 - 2).expand_as(energy),
    ]
    return torch.stack(columns, dim=2)


def pair_features(depth: Tensor, offset: Tensor) -> Tensor:
    """(B, K, K, P): ahead or behind, how near, and on which side of the axis."""
    ahead = depth[:, None] - depth[:, :, None]
    sides = offset @ offset.transpose(1, 2)
    radius2 = offset.square().sum(2)
    across2 = (radius2[:, None] + radius2[:, :, None] - 2 * sides).relu()
    distance2 = ahead.square() + across2
    scale = (radius2 + 1).sqrt()
    columns = [
        (ahead / 6).asinh(),
        (distance2 / 16).log1p(),
        2 / (1 + distance2 / 16).square(),
        2 / (1 + across2 / 9),
        sides / (scale[:, None] * scale[:, :, None]),
    ]
    return torch.stack(columns, dim=3)


class Model(ShowerClassifier):
    settings: Hitnet

    def __init__(self, settings: Hitnet) -> None:
        super().__init__(settings)
        self.frame = FrameFinder(settings.threshold_mev)
        one_hit = {"cell": torch.zeros(1, 1, dtype=torch.int64), "energy": torch.ones(1, 1)}
        self.summary_names = tuple(shape_features(self.frame(**one_hit)))
        hit, pair, summary = (part.shape[-1] for part in self.see(one_hit).event[:3])
        self.encoder = HitEncoder(settings, hit, pair, summary)
        self.vote = nn.Sequential(
            nn.Linear(hit, VOTE_WIDTH), nn.ReLU(), nn.Linear(VOTE_WIDTH, VOTES)
        )
        self.head = perceptron(3 * settings.width + 2 * VOTES, 2 * settings.width, 1)

    @property
    def events_at_once(self) -> int:
        return 128

    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        rows = training_rows[:: -(-len(training_rows) // SCALING_EVENTS)]
        batches = table.batches(shortest_first(table, rows), self.events_at_once)
        self.encoder.fit_scales(self.see(self.batch_on_device(some)).event for some in batches)

    def augment(self, events: Events, rng: np.random.Generator) -> Events:
        """Moves some showers, and gives each event and each cube another calibration."""
        chosen = np.flatnonzero(rng.random(len(events)) < self.settings.shifted)
        steps = np.zeros((len(events), 3), np.int64)
        steps[chosen] = draw_steps(events.take(chosen), self.frame, rng)
        events, spread = moved(events, steps), self.settings.jitter
        energy = events.hits["energy"]
        gain = rng.normal(0, spread, len(events))[events.owner] + rng.normal(0, spread, len(energy))
        # The table has no hits that could rise over the threshold, so none may fall under it.
        changed, lowest = energy * np.exp(gain), self.settings.threshold_mev / 1000
        changed = np.where((energy >= lowest) & (changed < lowest), lowest**2 / changed, changed)
        return replace(events, hits=events.hits | {"energy": changed})

    def calibrate(self, table: EventTable, validation_rows: Array) -> None:
        """Training saw more hard protons than there are, so the scores lean towards protons."""
        rows = shortest_first(table, validation_rows[: self.settings.validation_events])
        batches = map(self.batch_on_device, table.batches(rows, self.events_at_once))
        with torch.no_grad():
            pairs = [(self.logits(batch), batch["electron"]) for batch in batches]
            logits, electron = (torch.cat(parts) for parts in zip(*pairs, strict=True))
            shifts = torch.linspace(-3, 3, 61, device=self.device)
            brier = ((logits + shifts[:, None]).sigmoid() - electron).square().sum(dim=1)
            # A unit Gaussian prior, worth about one mistake, for samples that hold none.
            self.head[-1].get_parameter("bias").add_(shifts[(brier + shifts**2 / 2).argmin()])

    def batch(self, events: Events) -> Batch:
        return padded(events, ("cell", "energy")) | labels(events)

    def see(self, batch: Batch) -> Seen:
        """All the preprocessing. Nothing in it is learnt."""
        frame = self.frame(batch["cell"], batch["energy"])
        hits, lit = hit_features(frame), frame.energy.sign()
        # The hottest hits are the core's, which looks alike for both species.
        rank = frame.energy ** (1 - SURPRISE_WEIGHT) * (SURPRISE_WEIGHT * surprise(frame)).exp()
        index, exists = hottest(rank, self.settings.hits)
        pairs = pair_features(frame.depth.gather(1, index), pick(frame.offset, index))
        summary = torch.cat(list(shape_features(frame).values()), dim=1)
        event = Description(pick(hits, index), pairs, summary, exists)
        return Seen(event, hits, lit / (lit.sum(1, keepdim=True) + 1))

    def judge(self, seen: Seen) -> tuple[Tensor, Tensor]:
        """The event's logit (B), and that which each hit alone would give it (B, H)."""
        votes = self.vote(seen.all_hits)  # (B, H, VOTES)
        pooled = [3 * (seen.shares[:, None] @ v)[:, 0] for v in (votes.relu(), votes.relu() ** 2)]
        logits = self.head(torch.cat([self.encoder(seen.event)[1], *pooled], dim=1))
        return logits[:, 0].float(), -votes[..., 0].float()

    def logits(self, batch: Batch) -> Tensor:
        return self.judge(self.see(batch))[0]

    def loss(self, batch: Batch) -> Batch:
        seen = self.see(batch)
        (logits, by_hit), electron = self.judge(seen), batch["electron"]
        terms = loss_terms(logits, electron)
        # Most protons are easy and teach nothing as events, but their hits show what hadrons leave.
        each = functional.binary_cross_entropy_with_logits(
            by_hit, electron[:, None].expand_as(by_hit), seen.shares, reduction="none"
        )
        return terms | {
            "loss": terms["loss"] + self.settings.hit_loss * each.sum(1).mean(),
            "event_loss": terms["loss"],
            "brier": (logits.sigmoid() - electron).square().mean(),
        }

    def validation_terms(self, batch: Batch) -> Batch:
        """Cross-entropy would be ruled by the few electrons that knock hadrons out of nuclei."""
        terms = self.loss(batch)
        return terms | {"score": terms["brier"]}
