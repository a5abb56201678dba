"""The ranges that hold nearly every event of the default simulation."""

from calolab.apply.range_checks import Outside, RangeCheck, cell_threshold, deposit
from calolab.studies.antineutron.settings import Antineutron


def range_checks(settings: Antineutron) -> list[RangeCheck]:
    return [
        cell_threshold(settings.simulation.threshold_mev),
        Outside("the energy in GeV", 0.01, 3.1, deposit),
        Outside("the number of hits", 0, 400, lambda events: events.counts),
    ]
