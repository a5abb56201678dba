"""A metric: its title, what each event adds to it, and how its interval is made."""

from collections.abc import Callable
from typing import Any, NamedTuple

from calolab.measures.classification import proportion_pct
from calolab.measures.differences import PerEvent
from calolab.measures.intervals import Estimate, bootstrap
from calolab.targets.objective import Rows


class Measure(NamedTuple):
    title: str
    needs: str
    """A predicted column. A model that lacks it does not have this metric."""
    per_event: Callable[[Rows], PerEvent]
    estimate: Callable[[Any], Estimate] = bootstrap
    can_pair: bool = True
    higher_is_better: bool = False

    def of(self, rows: Rows) -> Estimate:
        return self.estimate(self.per_event(rows))


def share(title: str, needs: str, is_right: Callable[[Rows], Any], can_pair: bool) -> Measure:
    """A percentage of events."""
    return Measure(
        title, needs, lambda rows: 100.0 * is_right(rows), proportion_pct, can_pair, True
    )
