"""Events that can be read, but are unlike the simulated ones. They are answered, and counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events

ENOUGH_HITS = 200  # for some to lie near any threshold
UNTRUSTED = "a model that learnt from the simulation may be wrong on them"


class Notice(Protocol):
    def look(self, events: Events) -> None:
        """At one more chunk of events that have hits."""

    def notices(self) -> Iterator[str]: ...


@dataclass
class Outside:
    """Of a range that holds nearly every event of the default simulation."""

    what: str
    low: float
    high: float
    measure: Callable[[Events], Array]
    hint: str = UNTRUSTED
    count: int = 0

    def look(self, events: Events) -> None:
        values = self.measure(events)
        self.count += int(((values < self.low) | (values > self.high)).sum())

    def notices(self) -> Iterator[str]:
        if self.count:
            span = f"outside {self.low:g} to {self.high:g}" if self.low else f"over {self.high:g}"
            yield f"in {self.count:,} of its events, {self.what} is {span}; {self.hint}"


@dataclass
class OtherThreshold:
    """Models read the soft hits too, so it matters where they stop."""

    name: str
    mev: float
    remedy: str = ""
    hits: int = 0
    softer: int = 0
    softest_mev: float = np.inf

    def look(self, events: Events) -> None:
        mev = 1000 * events.hits[self.name][events.hits[self.name] > 0]
        self.hits += len(mev)
        self.softer += int((mev < 0.99 * self.mev).sum())
        self.softest_mev = mev.min(initial=self.softest_mev)

    def notices(self) -> Iterator[str]:
        ours = f"the simulation's threshold of {self.mev:g} MeV"
        hits = "hits" if self.name == "energy" else f"{self.name} hits"
        if self.softer:
            share = f"{self.softer:,} of its {self.hits:,} {hits}"
            yield f"{share} lie under {ours}; {self.remedy or UNTRUSTED}"
        elif self.hits >= ENOUGH_HITS and self.softest_mev > 1.5 * self.mev > 0:
            yield f"its {hits} begin at {self.softest_mev:.3g} MeV, above {ours}; {UNTRUSTED}"


def cell_threshold(mev: float) -> OtherThreshold:
    remedy = f"for a model that learnt from it, leave them out with layout.threshold_mev={mev:g}"
    return OtherThreshold("energy", mev, remedy)
