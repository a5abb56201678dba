"""Training events as another detector, or another decay, might have given them."""

import numpy as np

from calolab.arrays import Array
from calolab.events.table import Events, offsets_of
from calolab.studies.antineutron.detector.grid import CELLS, MIRRORED_CELLS
from calolab.studies.antineutron.inputs.hit_features import CELL_FRAMES
from calolab.targets.directions.sphere import unit_vectors

SCALE_SPREAD = 0.08
THRESHOLDS_GEV = (0.0005, 0.003)
SOFT_GEV = 0.001  # below this, most hits are noise
MOST_NOISE_HITS, MOST_NOISE_EXCESS_GEV = 120, 0.0004
KEPT_CONES_DEG = (50, 110)


def disturb(events: Events, share: float, rng: np.random.Generator) -> Events:
    """Half are mirrored in φ. Each other change befalls this share of the events."""
    count, owner, labels = len(events), events.owner, events.columns
    cell, energy = events.hits["cell"], events.hits["energy"]

    def some(changed: Array, otherwise: float) -> Array:
        return np.where(rng.random(count) < share, changed, otherwise)

    energy = energy * some(rng.lognormal(0, SCALE_SPREAD, count), 1)[owner]
    soft = energy < SOFT_GEV
    # The p and the π⁻ leave strays, mostly far from the n̄.
    true = unit_vectors(labels["true_phi"], labels["true_theta"])
    cone = some(np.cos(np.radians(rng.uniform(*KEPT_CONES_DEG, count))), -2)
    kept = soft | ((CELL_FRAMES[cell, 2] * true[owner]).sum(axis=1) > cone[owner])
    # They also leave holes in the noise, which fresh noise fills.
    renewed = some(np.ones(count), 0)
    kept &= ~soft | (rng.random(len(soft)) > (renewed * rng.uniform(0.5, 1.5, count))[owner])
    noisy = np.repeat(
        np.arange(count), (renewed * rng.uniform(0, MOST_NOISE_HITS, count)).astype(int)
    )
    excess = rng.exponential(rng.uniform(0, MOST_NOISE_EXCESS_GEV, count)[noisy])

    owner = np.concatenate([owner[kept], noisy])
    cell = np.concatenate([cell[kept], rng.integers(CELLS, size=len(noisy))])
    energy = np.concatenate([energy[kept], THRESHOLDS_GEV[0] + excess])
    lowest, highest = np.log(THRESHOLDS_GEV)
    threshold = some(np.exp(rng.uniform(lowest, highest, count)), 0)
    read_out = np.flatnonzero(energy > threshold[owner])
    read_out = read_out[owner[read_out].argsort(kind="stable")]
    owner, cell, energy = owner[read_out], cell[read_out], energy[read_out]

    mirror = rng.random(count) < 0.5
    return Events(
        offsets_of(np.bincount(owner, minlength=count)),
        {"cell": np.where(mirror[owner], MIRRORED_CELLS[cell], cell), "energy": energy},
        {**labels, "true_phi": np.where(mirror, -labels["true_phi"], labels["true_phi"])},
    )
