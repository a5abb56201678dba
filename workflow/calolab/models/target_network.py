"""A network with a head for each of its targets: their labels, losses, bounds and columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.measures.ranks import placements
from calolab.settings import Training
from calolab.targets.classes.head import ClassHead
from calolab.targets.directions.head import OneVoteHead
from calolab.targets.head import Answer, Head
from calolab.targets.numbers.head import NumberHead
from calolab.targets.objective import Rows
from calolab.training.batching import in_batches
from calolab.training.network import Batch, Network, mean_terms


class TargetNetwork(Network):
    """A subclass names its `targets`, and gives `inputs`, and `head_outputs` or `answers`."""

    head_types: ClassVar[dict[str, Any]] = {
        "classes": ClassHead,
        "number": NumberHead,
        "direction": OneVoteHead,
    }
    corrections: Tensor

    def __init__(self, settings: Training, heads: Sequence[Head] = ()) -> None:
        super().__init__(settings)
        heads = heads or [self.head_types[target.kind](target) for target in self.targets]
        self.heads, self.targets = heads, [head.target for head in heads]
        self.levels = [level for head in heads for level in head.levels]
        self.register_buffer("corrections", torch.zeros(len(self.levels)), bool(self.levels))

    def inputs(self, events: Events) -> Batch:
        raise NotImplementedError

    def head_outputs(self, batch: Batch) -> Tensor:
        """(events, outputs), for one head after the other."""
        raise NotImplementedError

    def answers(self, batch: Batch) -> list[Answer]:
        return self.answers_from(self.head_outputs(batch), {})

    def answers_from(self, outputs: Tensor, votes: dict[Head, Any]) -> list[Answer]:
        parts = outputs.split([head.outputs for head in self.heads], dim=1)
        return [h.answer(part, votes.get(h)) for h, part in zip(self.heads, parts, strict=True)]

    def truths(self, labels: Rows) -> Batch:
        found = {}
        for head in self.heads:
            truth = torch.tensor(head.objective.truth(labels))
            found[f"true_{head.target.name}"] = truth.float() if truth.ndim > 1 else truth
        return found

    def batch(self, events: Events) -> Batch:
        batch = self.inputs(events)
        with suppress(KeyError):  # a user's events have no labels
            batch |= self.truths(events.columns)
        return batch

    def with_truth(
        self, answers: list[Answer], batch: Batch
    ) -> Iterator[tuple[Head, Answer, Tensor]]:
        truths = (batch[f"true_{head.target.name}"] for head in self.heads)
        return zip(self.heads, answers, truths, strict=True)

    def terms(self, answers: list[Answer], batch: Batch) -> Batch:
        found: Batch = {}
        losses = []
        for head, answer, truth in self.with_truth(answers, batch):
            terms = head.terms(answer, truth)
            losses.append(self.weighted(head, terms.pop("loss")))
            found |= {head.target.metric(name): value for name, value in terms.items()}
        return {"loss": torch.stack(losses).sum()} | found

    def weighted(self, head: Head, loss: Tensor) -> Tensor:
        return loss

    def loss(self, batch: Batch) -> Batch:
        return self.terms(self.answers(batch), batch)

    def score(self, terms: dict[str, float]) -> float:
        """The weights with the lowest are kept."""
        return sum(head.score(terms) for head in self.heads)

    def validate(self, batches: Iterable[tuple[int, Batch]]) -> dict[str, float]:
        """Also the AUC of a target with two classes, which is no mean over batches."""
        each, ranked = [], defaultdict(list)
        for size, batch in batches:
            each.append((size, self.terms(answers := self.answers(batch), batch)))
            for head, answer, truth in self.with_truth(answers, batch):
                if len(getattr(head.target, "names", ())) == 2:
                    pair = torch.column_stack([truth, answer.raw]).cpu().numpy()
                    ranked[head.target.metric("auc")].append(pair)
        terms = mean_terms(each)
        for name, pairs in ranked.items():
            positives, negatives = placements(*np.concatenate(pairs).T)
            if len(positives) and len(negatives):
                terms[name] = float(positives.mean())
        return terms | {"score": self.score(terms)}

    def misses(self, answers: list[Answer], batch: Batch) -> Tensor:
        """(events, levels): how far the truth lies above each bound."""
        return torch.cat([h.misses(a, truth) for h, a, truth in self.with_truth(answers, batch)], 1)

    def corrections_for(self, misses: Array) -> Tensor:
        """The shift that gives each bound the right share of these events below it."""
        return torch.tensor(np.quantile(misses, self.levels, axis=0).diagonal())

    def calibrate(self, table: EventTable, validation_rows: Array) -> None:
        def misses_of(events: Events) -> Batch:
            batch = self.batch_on_device(events)
            return {"misses": self.misses(self.answers(batch), batch)}

        if self.levels:
            batches = table.batches(validation_rows, 100 * self.events_at_once)
            parts = [in_batches(misses_of, b, self.events_at_once, self.device) for b in batches]
            self.corrections[:] = self.corrections_for(np.concatenate([p["misses"] for p in parts]))

    def outputs(self, batch: Batch) -> Batch:
        return {t.name: a.raw for t, a in zip(self.targets, self.answers(batch), strict=True)}

    def uncertainties(self, answers: list[Answer], corrections: Tensor) -> Batch:
        found: Batch = {}
        first = 0
        for head, answer in zip(self.heads, answers, strict=True):
            correction = corrections[first : (first := first + len(head.levels))]
            found |= head.uncertainty(answer, answer.bounds + correction)
        return found

    def predict(self, batch: Batch) -> Batch:
        answers = self.answers(batch)
        each = (head.estimate(answer) for head, answer in zip(self.heads, answers, strict=True))
        estimates = {name: values for columns in each for name, values in columns.items()}
        return estimates | self.uncertainties(answers, self.corrections)
