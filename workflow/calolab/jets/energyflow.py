"""Jets as particles, in energyflow's .npz layout, passed through the detector response."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from calolab.arrays import Array
from calolab.events.splits import identity_of_hits
from calolab.events.table import Events, offsets_of
from calolab.jets.grid import hits_of
from calolab.jets.response import Particles, jet_image
from calolab.jets.settings import Response
from calolab.jets.units import FormatError
from calolab.seeds import stream

BLOCK_JETS = 64
MAX_RAPIDITY, MAX_PT_GEV = 10, 10_000


def array_blocks(member: IO[bytes], labels: int | None) -> Iterator[Array]:
    """`np.load` would unpack the whole of X at once."""
    old = npy.read_magic(member) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
        member
    )
    if len(shape) != 3 or shape[2] != 4 or dtype.kind != "f":
        raise FormatError(f"its X is {dtype} of shape {shape}, not floats of (jets, particles, 4)")
    if labels not in (None, shape[0]):
        raise FormatError(f"it has {shape[0]} jets in X but {labels} values of y")
    if fortran:  # No jet is whole before the last column has been read.
        whole = np.frombuffer(member.read(), dtype).reshape(shape, order="F")
        yield from (whole[start : start + BLOCK_JETS] for start in range(0, shape[0], BLOCK_JETS))
        return
    for start in range(0, shape[0], BLOCK_JETS):
        block = (min(BLOCK_JETS, shape[0] - start), *shape[1:])
        yield np.frombuffer(member.read(math.prod(block) * dtype.itemsize), dtype).reshape(block)


def check_particles(block: Array) -> None:
    pt, rapidity, phi, pdg = block.T
    if not np.isfinite(block).all():
        raise FormatError("its X holds NaN or infinite values")
    wrong = (pt < 0) | (pt > MAX_PT_GEV) | (np.abs(rapidity) > MAX_RAPIDITY)
    wrong |= (np.abs(phi) > 4 * np.pi) | (pdg != np.round(pdg))
    if wrong.any():
        found = ", ".join(f"{value:g}" for value in block[wrong.T][0])
        raise FormatError(f"({found}) in its X is not pT in GeV, rapidity, φ in radians, PDG id")


def axes_of(block: Array) -> tuple[Array, Array, Array, Array]:
    """pT, η, φ and mass of each jet's summed particles, which are taken as massless."""
    pt, eta, phi, _ = block.T
    px, py, pz, energy = (
        (pt * f).sum(0) for f in (np.cos(phi), np.sin(phi), np.sinh(eta), np.cosh(eta))
    )
    jet_pt = np.hypot(px, py)
    mass = np.sqrt(np.maximum(energy**2 - jet_pt**2 - pz**2, 0))
    return jet_pt, np.arcsinh(pz / np.maximum(jet_pt, 1e-9)), np.arctan2(py, px), mass


def responses(block: Array, response: Response, seed: int) -> Events:
    """A jet's image depends on its particles and the seed, and not on its place in a file."""
    check_particles(block)
    block = np.take_along_axis(block, np.argsort(-block[..., :1], axis=1, kind="stable"), axis=1)
    real = block[..., 0] > 0
    particles = Events(offsets_of(real.sum(axis=1)), Particles(*block[real].T)._asdict(), {})
    identity = identity_of_hits(particles).view(np.int64)
    pt, eta, phi, mass = axes_of(block)
    images = [
        jet_image(
            Particles(*block[i, real[i]].T), eta[i], phi[i], response, stream(seed, "response", key)
        )
        for i, key in enumerate(identity.tolist())
    ]
    return replace(hits_of(np.stack(images)), columns={"collision": identity, "pt": pt, "m0": mass})


def read_energyflow(path: Path, response: Response, seed: int) -> Iterator[Events]:
    # Opened here because np.load leaves a damaged file open.
    with path.open("rb") as raw, np.load(raw) as file:
        if "X" not in file:
            raise FormatError(f"it has no X, only {', '.join(file) or 'nothing'}")
        labels = file["y"].ravel() if "y" in file else None
        with file.zip.open("X.npy") as member:
            blocks = array_blocks(member, None if labels is None else len(labels))
            for index, block in enumerate(blocks):
                jets = responses(block.astype(np.float64), response, seed)
                if labels is not None:
                    jets.columns["y"] = labels[index * BLOCK_JETS :][:BLOCK_JETS]
                yield jets
