"""The ranges that hold nearly every event of the default simulation."""

from calolab.apply.range_checks import Outside, RangeCheck, cell_threshold, deposit
from calolab.studies.herd.detector.bands import RANGE_GEV
from calolab.studies.herd.settings import Herd


def range_checks(settings: Herd) -> list[RangeCheck]:
    return [
        cell_threshold(settings.simulation.threshold_mev),
        Outside("the deposit in GeV", 0, RANGE_GEV["high"][1], deposit),
    ]
