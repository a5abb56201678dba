"""The paper's 18 features, Eqs. 1 to 3, in each shower's own frame. Lengths are in cm."""

import math
import os
from pathlib import Path

import numpy as np
from numba import njit

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.paths import is_writable, user_cache
from calolab.studies.herd.detector.cubes import CENTRES_CM, CUBE_CM

ORDERS = 4
SEGMENTS = 10
NAMES = (
    *(f"longitudinal_{n + 1}" for n in range(ORDERS)),
    *(f"lateral_{n + 1}" for n in range(ORDERS)),
    *(f"profile_{k + 1}" for k in range(SEGMENTS)),
)
TIE_BREAK = 1e-6
ROUNDING_CM = 1e-6  # cubes sit on a lattice, so some lie exactly on an edge
SWEEPS = 12

CAN_CACHE = os.access(Path(__file__).parent, os.W_OK) or is_writable(user_cache())
# Sums may be taken in any order, which lets them use vector instructions.
compiled = njit(cache=CAN_CACHE, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@compiled
def _diagonalise(matrix: Array, vectors: Array) -> int:
    """Jacobi's method for a symmetric 3 × 3 matrix, in place. Gives the top eigenvector's row."""
    for i in range(3):
        for j in range(3):
            vectors[i, j] = i == j
    negligible = 1e-12 * (matrix[0, 0] + matrix[1, 1] + matrix[2, 2])
    for _ in range(SWEEPS):
        if abs(matrix[0, 1]) + abs(matrix[0, 2]) + abs(matrix[1, 2]) <= 3 * negligible:
            break
        for p, q, r in ((0, 1, 2), (0, 2, 1), (1, 2, 0)):
            off, gap = matrix[p, q], (matrix[q, q] - matrix[p, p]) / 2
            if abs(off) <= negligible:
                continue
            tan = off / (gap + math.copysign(math.sqrt(gap * gap + off * off), gap))
            cos = 1 / math.sqrt(1 + tan * tan)
            matrix[p, p] -= tan * off
            matrix[q, q] += tan * off
            matrix[p, q] = matrix[q, p] = 0
            a, b = matrix[r, p], matrix[r, q]
            matrix[r, p] = matrix[p, r] = cos * (a - tan * b)
            matrix[r, q] = matrix[q, r] = cos * (b + tan * a)
            for k in range(3):
                a, b = vectors[p, k], vectors[q, k]
                vectors[p, k], vectors[q, k] = cos * (a - tan * b), cos * (b + tan * a)
    top = 0 if matrix[0, 0] > matrix[1, 1] else 1
    return top if matrix[top, top] > matrix[2, 2] else 2


@compiled
def fill_features(
    out: Array, offsets: Array, cell: Array, gev: Array, centres: Array, core: float, cube: float
) -> None:
    """Add to `out` (events, 18): four moments of the depth, four of the radius, and the profile."""
    hits = np.empty((6, (offsets[1:] - offsets[:-1]).max()))
    x, y, z, e, depth, radius = hits[0], hits[1], hits[2], hits[3], hits[4], hits[5]
    spread, vectors, segments = np.empty((3, 3)), np.empty((3, 3)), out.shape[1] - 8
    for event in range(len(out)):
        first, count = np.uint64(offsets[event]), offsets[event + 1] - offsets[event]
        if not count:
            continue
        total = cx = cy = cz = 0.0
        for i in range(count):
            row = first + np.uint64(i)  # unsigned, so that numba need not wrap it round
            at = np.uint64(cell[row])
            x[i], y[i], z[i], e[i] = centres[at, 0], centres[at, 1], centres[at, 2], gev[row]
        for i in range(count):
            total, cx, cy, cz = total + e[i], cx + e[i] * x[i], cy + e[i] * y[i], cz + e[i] * z[i]
        cx, cy, cz = cx / total, cy / total, cz / total

        # The axis is the energy-weighted principal axis, through the centre of energy.
        xx = yy = zz = xy = xz = yz = 0.0
        for i in range(count):
            a, b, c, w = x[i] - cx, y[i] - cy, z[i] - cz, e[i]
            xx, yy, zz = xx + w * a * a, yy + w * b * b, zz + w * c * c
            xy, xz, yz = xy + w * a * b, xz + w * a * c, yz + w * b * c
        spread[0], spread[1], spread[2] = (xx, xy, xz), (xy, yy, yz), (xz, yz, zz)
        top = _diagonalise(spread, vectors)
        dx, dy, dz = vectors[top, 0], vectors[top, 1], vectors[top, 2]

        # It points the way that the shower widens; for a straight row of cubes, towards the tail.
        widening = 0.0
        for i in range(count):
            a, b, c = x[i] - cx, y[i] - cy, z[i] - cz
            along = a * dx + b * dy + c * dz
            squared = max(a * a + b * b + c * c - along * along, 0.0)
            depth[i], radius[i] = along, math.sqrt(squared)
            widening += e[i] * along * (squared + TIE_BREAK * along * along)
        sense, start, end = -1.0 if widening < 0 else 1.0, math.inf, -math.inf
        for i in range(count):
            along = sense * depth[i]
            start = min(start, along)  # level with the first hit
            end = max(end, along if radius[i] <= core + ROUNDING_CM else -math.inf)

        # Eqs. 1 and 2: M(n) = sum E_i distance_i^n / sum E_i.
        l1 = l2 = l3 = l4 = r1 = r2 = r3 = r4 = 0.0
        for i in range(count):
            s, r, w = sense * depth[i] - start, radius[i], e[i]
            l1, l2, l3, l4 = l1 + w * s, l2 + w * s**2, l3 + w * s**3, l4 + w * s**4
            r1, r2, r3, r4 = r1 + w * r, r2 + w * r**2, r3 + w * r**3, r4 + w * r**4
        for k, moment in enumerate((l1, l2, l3, l4, r1, r2, r3, r4)):
            out[event, k] = moment / total

        # Eq. 3: energy per unit length near the axis. No shower is shorter than one cube.
        per_cm = segments / max(end - start, cube)
        for i in range(count):
            segment = min((sense * depth[i] - start + ROUNDING_CM) * per_cm, segments - 1)
            inside = radius[i] <= core + ROUNDING_CM
            out[event, np.uint64(8 + segment)] += inside * e[i] * per_cm


def paper_features(events: Events, profile_radius_cm: float) -> Array:
    """(N, 18), in the order of NAMES; zeros for an event with no hits."""
    features = np.zeros((len(events), len(NAMES)))
    if len(events):
        # Copies of one type each, since numba would compile again for any other.
        hits = events.hits["cell"].astype(np.int16), events.hits["energy"].astype(np.float32)
        sizes = float(profile_radius_cm), CUBE_CM
        fill_features(features, events.offsets.astype(np.int64), *hits, CENTRES_CM, *sizes)
    return features


def named_features(events: Events, profile_radius_cm: float) -> dict[str, Array]:
    return dict(zip(NAMES, paper_features(events, profile_radius_cm).T, strict=True))
