"""The unit of a file's energies, which none of the layouts states."""

from collections.abc import Callable, Iterator

import numpy as np

from calolab.errors import CalolabError
from calolab.events.table import Events
from calolab.jets.grid import energies_of

PLAUSIBLE_GEV = (10, 10_000)
"""An image's three channels sum to some hundreds of GeV, and the usual units differ by 100."""


class FormatError(CalolabError):
    """A fault in a file that the message does not name yet."""


def in_unit(
    read: Callable[[float], Iterator[Events]], stated_gev: float | None, usual_gev: float
) -> Iterator[Events]:
    """Read in the stated unit, or else in the usual one if the first jets bear it out."""
    blocks = read(float(stated_gev or usual_gev))
    for first in blocks:
        totals = first.sum(energies_of(first).sum(axis=1))
        typical = np.median(totals[totals > 0]) if (totals > 0).any() else np.nan
        if not stated_gev and (typical < PLAUSIBLE_GEV[0] or typical > PLAUSIBLE_GEV[1]):
            raise FormatError(
                f"in this layout's usual unit, {usual_gev:g} GeV, a typical image holds "
                f"{typical:.3g} GeV; state the file's unit as jets.unit_gev"
            )
        yield first
        yield from blocks
