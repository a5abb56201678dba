"""Geant4 events in the ROOT layout of ViC's authors."""

from pathlib import Path

import numpy as np

from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.seeds import stream
from calolab.simulation.geant4 import Geant4, Particle
from calolab.simulation.shard import Event, write_shard
from calolab.studies.antineutron.detector.crystals import centres_cm
from calolab.studies.antineutron.settings import Simulation
from calolab.studies.antineutron.simulation import decay
from calolab.studies.antineutron.simulation.geometry import build_geometry
from calolab.targets.directions.sphere import angles, degrees_between

MAX_TRIES = 1000


def passes_selection(positions: Array, energy_gev: Array, settings: Simulation) -> bool:
    """Whether some hit has enough energy around it. The cut uses no truth."""
    directions = positions / np.linalg.norm(positions, axis=1, keepdims=True)
    near = directions @ directions.T >= np.cos(np.radians(settings.selection_cone_deg))
    return bool((near @ energy_gev).max(initial=0) >= settings.selection_mev / 1000)


def respond(
    geant4: Geant4, momenta: Array, partners: bool, settings: Simulation, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The positions and energies of the crystals that are read out."""
    particles = [
        Particle(*pair, np.zeros(3)) for pair in zip(decay.PDG_CODES, momenta, strict=True)
    ]
    crystals, deposits = geant4.shoot(particles if partners else particles[2:], rng)
    energy = rng.normal(0, settings.noise_mev / 1000, len(centres_cm()))
    energy[crystals] += deposits
    seen = energy >= settings.threshold_mev / 1000
    positions, energy = centres_cm()[seen], energy[seen]
    for momentum, charge in zip(momenta, decay.CHARGES if partners else (), strict=False):
        impact = decay.impact_point_cm(momentum, charge, settings.field_tesla)
        outside = degrees_between(positions, impact) > settings.track_cone_deg
        positions, energy = positions[outside], energy[outside]
    return positions, energy


def simulate(
    output: Path, settings: Simulation, seed: int, partners: bool, first: int, count: int
) -> None:
    """Events `first` to `first + count`. Each depends on its number, and on no other event."""
    geant4 = Geant4(build_geometry, settings.field_tesla)

    def selected_event(number: int) -> Event:
        rng = stream(seed, "antineutron", partners, number)
        for tries in range(1, MAX_TRIES + 1):
            momenta = decay.draw_accepted_decay(rng)
            positions, energy = respond(geant4, momenta, partners, settings, rng)
            if passes_selection(positions, energy, settings):
                (hit_phi, hit_theta), (phi, theta) = angles(positions), angles(momenta[2])
                return {
                    "runid": np.int32(0),
                    "evtid": np.int64(number),
                    "n_tried": np.int32(tries),
                    "p_RM": np.linalg.norm(momenta[2]),
                    "phi_RM": phi,
                    "the_RM": theta,
                    "m_eng": energy.astype(np.float32),
                    "m_phi": hit_phi.astype(np.float32),
                    "m_the": hit_theta.astype(np.float32),
                }
        raise CalolabError(
            f"none of {MAX_TRIES} decays in a row passed the selection; "
            "lower antineutron.simulation.selection_mev"
        )

    write_shard(output, "TreeAna", range(first, first + count), selected_event)
