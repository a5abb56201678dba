"""Random streams named by what they are for, so that none depends on another's use."""

import hashlib

import numpy as np


def derive(*names: int | str) -> int:
    """A 63-bit number that depends on the names alone."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:8], "little") >> 1


def stream(*names: int | str) -> np.random.Generator:
    return np.random.default_rng(derive(*names))
