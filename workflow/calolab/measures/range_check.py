"""Holding a user's events against the ranges that a model was trained on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.measures.ranges import Quantity

FEWEST_TO_REFUSE = 5


class RangeCheck:
    """Of one file, a chunk at a time."""

    def __init__(self, quantities: Sequence[Quantity], ranges: Mapping[str, Any]) -> None:
        self.quantities = [quantity for quantity in quantities if quantity.name in ranges]
        self.ranges, self.events, self.marked = ranges, 0, 0
        self.outside, self.example = Counter[str](), dict[str, float]()

    def look(self, events: Events) -> Array:
        """Whether each of these events, which have hits, is outside any range."""
        marked = np.zeros(len(events), bool)
        for quantity in self.quantities:
            values, (low, high) = quantity.measure(events), self.ranges[quantity.name]
            outside = (values < (low or -np.inf)) | (values > (high or np.inf))
            if outside.any():
                self.example.setdefault(quantity.name, float(np.median(values[outside])))
            self.outside[quantity.name] += int(outside.sum())
            marked |= outside
        self.events, self.marked = self.events + len(events), self.marked + int(marked.sum())
        return marked

    def _difference(self, quantity: Quantity) -> str:
        low, high = self.ranges[quantity.name]
        ends = [f"{word} {end:.3g}" for word, end in (("from", low), ("up to", high)) if end]
        return (
            f"in {self.outside[quantity.name]:,} of its {self.events:,} events, {quantity.title} "
            f"is about {self.example[quantity.name]:.3g}, where the model knows {' '.join(ends)}"
        )

    def refusal(self) -> str | None:
        for quantity in self.quantities:
            count = self.outside[quantity.name]
            if count >= FEWEST_TO_REFUSE and count > quantity.refused_share * self.events:
                return f"{self._difference(quantity)}; {quantity.advice}"
        return None

    def notices(self) -> Iterator[str]:
        for quantity in self.quantities:
            if self.outside[quantity.name]:
                yield f"{self._difference(quantity)}; the column `outside` marks them"
