"""What tells anti-neutron events that a model knows from those that it does not."""

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.measures.ranges import Quantity, deposit, hottest_hit

SCALE = "check the energies' scale"


def _hottest_mev(events: Events) -> Array:
    return 1000 * hottest_hit(events)


QUANTITIES = (
    Quantity(
        "offset_deg",
        "the hits' mean distance from their crystals' centres in degrees",
        lambda events: events.columns["offset_deg"],
        "m_phi and m_the must be the directions of BESIII's crystals",
        (None, 1),
        allowance=0.4,  # a crystal's front face is up to 0.43° off, and 0.25° on average
    ),
    Quantity("deposit_gev", "the energy in GeV", deposit, SCALE, (0.5, 1.2), refused_share=0.12),
    Quantity("hottest_mev", "the hottest hit in MeV", _hottest_mev, SCALE, (0.8, 1.2), 0, 0.12),
)
