"""What `predict` remarks on in jet images that it answers."""

from calolab.apply.notices import Notice, OtherThreshold, Outside
from calolab.studies.jets.inputs.ranges import ORDER, image_energy, track_share
from calolab.studies.jets.settings import Jets


def notices(settings: Jets, has_ranges: bool) -> list[Notice]:
    """A model with no ranges of its own is held against the default simulation."""
    usual: list[Notice] = [
        Outside("the image's energy in GeV", 60, 2000, image_energy),
        Outside("the share of hit pixels with a track", 0, 0.35, track_share, ORDER),
        Outside("the number of hit pixels", 100, 4000, lambda jets: jets.counts),
    ]
    threshold = OtherThreshold("ecal", 1000 * settings.response.ecal_threshold_gev)
    return [threshold, *usual[2 * has_ranges :]]
