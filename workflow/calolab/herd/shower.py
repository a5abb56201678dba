"""Each shower's own frame, found from its hits alone. Lengths are in cm."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.herd.detector import CENTRES_CM

TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Showers:
    """N events with H hits in all."""

    offsets: Array  # (N + 1,)
    owner: Array  # (H,) each hit's event
    shares: csr_array  # (N, H) E_i / sum E, so `shares @ f` is the energy-weighted mean of f
    depth: Array  # (H,) d . (x_i - x_0), along the axis from the start point
    radius: Array  # (H,) d_i, from the axis


def per_event(reduction: np.ufunc, values: Array, offsets: Array) -> Array:
    """Reduce each event's hits; zero for an event that has none."""
    filled = np.diff(offsets) > 0
    result = np.zeros(len(filled))
    result[filled] = reduction.reduceat(values, offsets[:-1][filled])
    return result


def energy_shares(events: Events) -> csr_array:
    energy, hits = events.hits["energy"].astype(np.float64), events.offsets[-1]
    share = energy / np.repeat(per_event(np.add, energy, events.offsets), events.counts)
    return csr_array((share, np.arange(hits), events.offsets), shape=(len(events), hits))


def find_showers(events: Events) -> Showers:
    owner, offsets, shares = events.owner, events.offsets, energy_shares(events)

    # The axis is the energy-weighted principal axis, through the centre of energy.
    position = [coordinate[events.hits["cell"]] for coordinate in CENTRES_CM.T]
    centred = [x - (shares @ x)[owner] for x in position]
    covariance = np.zeros((len(events), 3, 3))
    for row, column in zip(*np.tril_indices(3), strict=True):  # eigh reads this triangle only
        covariance[:, row, column] = shares @ (centred[row] * centred[column])
    axis = np.linalg.eigh(covariance).eigenvectors[:, :, -1]  # (N, 3)
    along = sum(axis[:, k][owner] * centred[k] for k in range(3))
    radius_squared = np.maximum(sum(c * c for c in centred) - along * along, 0)

    # It points the way that the shower widens; for a straight row of cubes, towards the tail.
    widening = shares @ (along * (radius_squared + TIE_BREAK * along * along))
    along *= np.where(widening < 0, -1, 1)[owner]

    start = per_event(np.minimum, along, offsets)  # level with the first hit
    return Showers(offsets, owner, shares, along - start[owner], np.sqrt(radius_squared))
