"""Dijet collisions from Pythia 8, with pile-up, as jet images in a ROOT tree."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import awkward as ak
import fastjet
import numpy as np
import pythia8mc

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.table import Events, offsets_of
from calolab.seeds import derive, stream
from calolab.simulation.shard import Event, write_shard
from calolab.studies.jets.detector.grid import GLUON, QUARK, hits_of
from calolab.studies.jets.detector.response import NEUTRINOS, Particles, jet_image, wrapped
from calolab.studies.jets.settings import Collisions, Response

TREE = "jets"
PROCESSES = {
    GLUON: ["HardQCD:gg2gg = on", "HardQCD:qqbar2gg = on"],
    QUARK: ["HardQCD:qq2qq = on", "HardQCD:gg2qqbar = on", "HardQCD:qqbar2qqbarNew = on"],
}
PARTONS = {GLUON: (21,), QUARK: (1, 2, 3)}
OUTGOING_HARD_STATUS = -23
MAX_PYTHIA_SEED = 900_000_000
BATCH, MAX_BARREN_BATCHES = 50, 40
IMAGE_REACH = 1.7
"""No particle further than this in η from a jet's axis reaches its image."""


class Jet(NamedTuple):
    pt_gev: float
    eta: float
    phi: float
    mass_gev: float


def started_pythia(settings: Collisions, seed: int, commands: list[str]) -> Any:
    pythia = pythia8mc.Pythia("", False)
    common = [
        "Print:quiet = on",
        f"Beams:eCM = {settings.energy_gev}",
        "Random:setSeed = on",
        f"Random:seed = {1 + seed % MAX_PYTHIA_SEED}",
        # Strange hadrons fly into the detector; only those with cτ under 10 mm decay here.
        "ParticleDecays:limitTau0 = on",
    ]
    if not all(map(pythia.readString, common + commands)) or not pythia.init():
        raise CalolabError("Pythia cannot start with the settings under jets.collisions")
    return pythia


def direction(momenta: Any) -> tuple[Array, Array, Array]:
    """pT, η and φ of every entry of a jagged array of four-momenta."""
    px, py, pz = (ak.flatten(momenta[name]).to_numpy() for name in ("px", "py", "pz"))
    pt = np.maximum(np.hypot(px, py), 1e-9)
    return pt, np.arcsinh(pz / pt), np.arctan2(py, px)


def as_events(records: Any) -> Events:
    columns = Particles(*direction(records.p), ak.flatten(records.id).to_numpy())
    return Events(offsets_of(ak.num(records).to_numpy()), columns._asdict(), {})


def visible(records: Any, settings: Collisions) -> Any:
    """The final particles that can enter a jet's image."""
    final = records[records.status > 0][["id", "p"]]
    _, eta, _ = direction(final.p)
    kept = np.abs(eta) < settings.max_jet_eta + IMAGE_REACH
    kept &= ~np.isin(np.abs(ak.flatten(final.id).to_numpy()), NEUTRINOS)
    return final[ak.unflatten(kept, ak.num(final))]


def clustered(momenta: Any, settings: Collisions) -> list[list[Jet]]:
    """Each collision's anti-kT jets within the cuts, hardest first."""
    vectors = ak.zip({"px": momenta.px, "py": momenta.py, "pz": momenta.pz, "E": momenta["e"]})
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, settings.jet_radius)
    found = fastjet.ClusterSequence(vectors, definition).inclusive_jets(settings.min_jet_pt_gev)
    pt, eta, phi = direction(found)
    mass_squared = ak.flatten(found["E"]).to_numpy() ** 2 - (pt * np.cosh(eta)) ** 2
    jets = list(map(Jet, pt, eta, phi, np.sqrt(np.maximum(mass_squared, 0)), strict=True))
    edges = offsets_of(ak.num(found).to_numpy())
    return [
        sorted((jet for jet in jets[a:b] if abs(jet.eta) < settings.max_jet_eta), reverse=True)
        for a, b in pairwise(edges)
    ]


def matched(jets: list[Jet], partons: Particles, radius: float) -> list[Jet]:
    return [
        jet
        for jet in jets
        if np.hypot(partons.eta - jet.eta, wrapped(partons.phi - jet.phi)).min() < radius
    ]


def dijets(label: int, settings: Collisions, seed: int) -> Iterator[tuple[Particles, list[Jet]]]:
    """Collisions whose two hard partons are of this class, each with its matched jets."""
    cuts = [
        f"PhaseSpace:pTHatMin = {settings.min_pt_hat_gev}",
        f"PhaseSpace:pTHatMax = {settings.max_pt_hat_gev}",
    ]
    pythia = started_pythia(settings, seed, PROCESSES[label] + cuts)
    barren = 0
    while (barren := barren + 1) <= MAX_BARREN_BATCHES:
        records = pythia.nextBatch(BATCH).prt
        hard = as_events(records[records.status == OUTGOING_HARD_STATUS])
        final = visible(records, settings)
        particles = as_events(final)
        for index, jets in enumerate(clustered(final.p, settings)):
            partons = Particles(**hard.take(np.array([index])).hits)
            jets = matched(jets, partons, settings.match_radius)
            if jets and np.isin(np.abs(partons.pdg), PARTONS[label]).all():
                barren = 0
                yield Particles(**particles.take(np.array([index])).hits), jets
    raise CalolabError(
        f"no jet passed the cuts under jets.collisions in {BATCH * MAX_BARREN_BATCHES} collisions"
    )


def pileup_library(settings: Collisions, seed: int) -> Events:
    pythia = started_pythia(settings, seed, ["SoftQCD:nonDiffractive = on"])
    return as_events(visible(pythia.nextBatch(settings.pileup_library).prt, settings))


def with_pileup(
    hard: Particles, library: Events, mean: float, rng: np.random.Generator
) -> Particles:
    """Each drawn collision is turned and mirrored at random, so that none is seen twice."""
    drawn = library.take(rng.integers(len(library), size=rng.poisson(mean)))
    soft, owner = Particles(**drawn.hits), drawn.owner
    soft = soft._replace(
        eta=soft.eta * rng.choice([-1, 1], len(drawn))[owner],
        phi=soft.phi + rng.uniform(0, 2 * np.pi, len(drawn))[owner],
    )
    return Particles(*map(np.concatenate, zip(hard, soft, strict=True)))


def jet_stream(settings: Collisions, response: Response, seed: int, first: int) -> Iterator[Event]:
    """Jets numbered from `first`. A collision has the number of its first jet."""
    library = pileup_library(settings, derive(seed, "jets", "pile-up", first))
    sources = [
        dijets(label, settings, derive(seed, "jets", "dijets", label, first)) for label in PROCESSES
    ]
    made = [0, 0]
    while True:
        label = made.index(min(made))
        collision = first + sum(made)
        rng = stream(seed, "jets", "response", collision)
        hard, jets = next(sources[label])
        particles = with_pileup(hard, library, settings.pileup, rng)
        made[label] += len(jets)
        for number, jet in enumerate(jets, collision):
            image = jet_image(particles, jet.eta, jet.phi, response, rng)
            yield hits_of(image[None]).hits | {
                "event": np.int64(number),
                "collision": np.int64(collision),
                "y": np.int8(label),
                "pt": np.float32(jet.pt_gev),
                "m0": np.float32(jet.mass_gev),
            }


def simulate(
    output: Path, settings: Collisions, response: Response, seed: int, first: int, count: int
) -> None:
    """Jets `first` to `first + count`. A longer shard begins with the jets of a shorter one."""
    jets = jet_stream(settings, response, seed, first)
    write_shard(output, TREE, range(first, first + count), lambda _: next(jets))
