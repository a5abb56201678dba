"""How far a sample of jets is from a reference sample (Kansal et al., arXiv:2211.10295)."""

import numpy as np

from calolab.arrays import Array

COPY_RATIO = 1 / 3
"""A jet is a copy when its nearest training jet is this much nearer than the next one."""


def standardised(sample: Array, reference: Array) -> tuple[Array, Array]:
    """Both (jets, observables), in the reference's standard deviations from its mean."""
    centre, spread = reference.mean(axis=0), reference.std(axis=0)
    spread = np.where(spread > 0, spread, 1)
    return (sample - centre) / spread, (reference - centre) / spread


def wasserstein_1(a: Array, b: Array) -> Array:
    """For each column, ∫|A⁻¹(q) − B⁻¹(q)| dq between the two empirical distributions."""
    # In units of 1 / (len(a) len(b)), the quantiles at which either inverse steps.
    edges = np.union1d(np.arange(len(a) + 1) * len(b), np.arange(len(b) + 1) * len(a))
    gap = np.sort(a, axis=0)[edges[:-1] // len(b)] - np.sort(b, axis=0)[edges[:-1] // len(a)]
    return np.asarray(np.diff(edges) @ np.abs(gap) / edges[-1])


def frechet(a: Array, b: Array) -> float:
    """Between Gaussians fitted to each: |μa − μb|² + tr(Σa + Σb − 2√(Σa Σb))."""
    cov_a, cov_b = np.cov(a, rowvar=False), np.cov(b, rowvar=False)
    root_trace = np.sqrt(np.linalg.eigvals(cov_a @ cov_b).real.clip(min=0)).sum()
    shift = np.square(a.mean(axis=0) - b.mean(axis=0)).sum()
    return max(float(shift + np.trace(cov_a + cov_b) - 2 * root_trace), 0.0)
