"""Jets as particles, in energyflow's .npz layout, passed through the detector response."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from calolab.arrays import Array
from calolab.events.formats.named_arrays import FormatError, NamedArrays, with_columns
from calolab.events.splits import identity_of_hits
from calolab.events.table import Events, offsets_of
from calolab.seeds import stream
from calolab.studies.jets.detector.grid import hits_of
from calolab.studies.jets.detector.response import Particles, jet_image
from calolab.studies.jets.settings import Response

PARTICLES, BLOCK_JETS = "X", 64
MAX_RAPIDITY, MAX_PT_GEV = 10, 10_000
LEAST_PDG_ID = 11  # an electron's; quarks reach no detector


def check_particles(block: Array) -> None:
    if block.ndim != 3 or block.shape[2] != 4:
        raise FormatError(f"its X has rows of shape {block.shape[1:]}, not (particles, 4)")
    pt, rapidity, phi, pdg = block.T
    if not np.isfinite(block).all():
        raise FormatError("its X holds NaN or infinite values")
    wrong = (pt < 0) | (pt > MAX_PT_GEV) | (np.abs(rapidity) > MAX_RAPIDITY)
    wrong |= (np.abs(phi) > 4 * np.pi) | (pdg != np.round(pdg))
    wrong |= (pt > 0) & (np.abs(pdg) < LEAST_PDG_ID)
    if (pt > 0).any() and not pdg.any():
        raise FormatError("every PDG id in its X is 0; the detector's response needs the ids")
    if wrong.any():
        found = ", ".join(f"{value:g}" for value in block[wrong.T][0])
        order = "pT in GeV, rapidity, φ in radians, PDG id"
        raise FormatError(f"({found}) in its X is not {order}, in that order")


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
    # Coarse, so that a rounded copy of a jet gets the same image, and is known as a repeat.
    coarse = {"pt": np.rint(block[real][:, 0]), "pdg": block[real][:, 3]}
    keys = identity_of_hits(replace(particles, hits=coarse)).view(np.int64)
    pt, eta, phi, mass = axes_of(block)
    images = [
        jet_image(
            Particles(*block[i, real[i]].T), eta[i], phi[i], response, stream(seed, "response", key)
        )
        for i, key in enumerate(keys.tolist())
    ]
    return replace(hits_of(np.stack(images)), columns={"collision": identity, "pt": pt, "m0": mass})


def read_particles(
    arrays: NamedArrays, labels: Mapping[str, str], response: Response, seed: int
) -> Iterator[Events]:
    blocks = (block.astype(np.float64) for block in arrays.dense(PARTICLES, BLOCK_JETS))
    return with_columns((responses(b, response, seed) for b in blocks), arrays, labels, PARTICLES)
