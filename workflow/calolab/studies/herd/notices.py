"""What `predict` remarks on in showers that it answers."""

from calolab.apply.notices import Notice, Outside, cell_threshold
from calolab.measures.ranges import deposit
from calolab.studies.herd.detector.bands import RANGE_GEV
from calolab.studies.herd.settings import Herd


def notices(settings: Herd, has_ranges: bool) -> list[Notice]:
    """A model with no ranges of its own is held against the default simulation."""
    usual: list[Notice] = [Outside("the deposit in GeV", 0, RANGE_GEV["high"][1], deposit)]
    return [cell_threshold(settings.simulation.threshold_mev), *usual[has_ranges:]]
