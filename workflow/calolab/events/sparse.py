"""A dense array as its entries."""

import numpy as np

from calolab.arrays import Array


def entries_of(dense: Array) -> tuple[Array, ...]:
    """The index along each axis, and then the value, of all that is not zero."""
    flat = np.flatnonzero(dense != 0)
    return *np.unravel_index(flat, dense.shape), dense.reshape(-1)[flat]
