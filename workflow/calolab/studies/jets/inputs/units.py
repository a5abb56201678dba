"""The unit of a file's energies, which none of the layouts states."""

from collections.abc import Callable, Iterator

import numpy as np

from calolab.events.formats.named_arrays import FormatError
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import energies_of

PLAUSIBLE_GEV = (10, 10_000)
"""An image's three channels sum to some hundreds of GeV, and the usual units differ by 100."""


def in_unit(
    read: Callable[[float], Iterator[Events]], stated_gev: float | None, usual_gev: float
) -> Iterator[Events]:
    """Read in the stated unit, or else in the usual one if the first jets bear it out."""
    blocks = read(float(stated_gev or usual_gev))
    for first in blocks:
        totals = first.sum(energies_of(first).sum(axis=1))
        if not (totals > 0).any():
            yield first
            continue
        typical = np.median(totals[totals > 0])
        low, high = PLAUSIBLE_GEV
        implausible = typical < low or typical > high
        # One setting serves all files, so it may have been meant for another.
        if stated_gev and implausible and low <= typical * usual_gev / stated_gev <= high:
            raise FormatError(
                f"with jets.unit_gev = {stated_gev:g} a typical image holds {typical:.3g} GeV; "
                f"this file seems to be in its layout's usual unit, {usual_gev:g} GeV"
            )
        if not stated_gev and implausible:
            raise FormatError(
                f"in this layout's usual unit, {usual_gev:g} GeV, a typical image holds "
                f"{typical:.3g} GeV; state the file's unit as jets.unit_gev"
            )
        yield first
        yield from blocks
