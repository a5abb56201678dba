"""What `predict` remarks on in anti-neutron events that it answers."""

from calolab.apply.notices import Notice, Outside, cell_threshold
from calolab.measures.ranges import deposit
from calolab.studies.antineutron.settings import Antineutron


def notices(settings: Antineutron, has_ranges: bool) -> list[Notice]:
    """A model with no ranges of its own is held against the default simulation."""
    usual: list[Notice] = [
        Outside("the energy in GeV", 0.01, 3.1, deposit),
        Outside("the number of hits", 0, 400, lambda events: events.counts),
    ]
    return [cell_threshold(settings.simulation.threshold_mev), *usual[has_ranges:]]
