"""The ranges that hold nearly every jet of the default simulation."""

from calolab.apply.range_checks import OtherThreshold, Outside, RangeCheck
from calolab.arrays import Array
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import CHANNELS, energies_of
from calolab.studies.jets.settings import Jets


def _track_share(jets: Events) -> Array:
    return jets.sum(jets.hits["track"] > 0) / jets.counts


def range_checks(settings: Jets) -> list[RangeCheck]:
    order = f"are its channels {', '.join(CHANNELS)}, in that order?"
    return [
        OtherThreshold("ecal", 1000 * settings.response.ecal_threshold_gev),
        Outside("the image's energy in GeV", 60, 2000, lambda j: j.sum(energies_of(j).sum(axis=1))),
        Outside("the number of hit pixels", 100, 4000, lambda jets: jets.counts),
        Outside("the share of hit pixels with a track", 0, 0.35, _track_share, order),
    ]
