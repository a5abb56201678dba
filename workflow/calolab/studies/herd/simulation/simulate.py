"""Geant4 showers of electrons and protons in the HERD calorimeter."""

from pathlib import Path
from typing import Any

import numpy as np

from calolab.simulation.geant4 import Geant4, Particle, g4
from calolab.simulation.shard import Event, write_shard
from calolab.studies.herd.detector.cubes import CENTRES_CM, CUBE_CM
from calolab.studies.herd.settings import Band, Simulation
from calolab.studies.herd.simulation.beam import SOURCE_RADIUS_CM, cosmic_ray

SPECIES = ((11, 0.000510999), (2212, 0.938272))  # PDG code and mass in GeV; they alternate


def build_geometry() -> tuple[Any, list[Any]]:
    nist = g4.G4NistManager.Instance()
    atoms = {"Lu": 18, "Y": 2, "Si": 10, "O": 50}  # Lu1.8 Y0.2 Si O5
    lyso = g4.G4Material("LYSO", 7.4 * g4.g / g4.cm3, len(atoms))
    for symbol, count in atoms.items():
        lyso.AddElement(nist.FindOrBuildElement(symbol), count)

    def box(name: str, half_cm: float, material: Any) -> Any:
        return g4.G4LogicalVolume(g4.G4Box(name, *[half_cm * g4.cm] * 3), material, name)

    world = box("world", SOURCE_RADIUS_CM + 1, nist.FindOrBuildMaterial("G4_Galactic"))
    cube = box("cube", CUBE_CM / 2, lyso)
    for index, centre in enumerate(CENTRES_CM * g4.cm):
        g4.G4PVPlacement(None, g4.G4ThreeVector(*centre), cube, "cube", world, False, index)
    return g4.G4PVPlacement(None, g4.G4ThreeVector(), world, "world", None, False, 0), [cube]


def simulate(
    output: Path, settings: Simulation, seed: int, band: Band, first: int, count: int
) -> None:
    """Events `first` to `first + count`. Each depends on its number, and on no other event."""
    geant4 = Geant4(build_geometry, commands=settings.geant4_commands)

    def shower(number: int) -> Event:
        pdg, mass = SPECIES[number % 2]
        kinetic, origin, direction, rng = cosmic_ray(seed, band, number, settings.min_path_cm)
        momentum = np.sqrt(kinetic * (kinetic + 2 * mass)) * direction
        cubes, energy = geant4.shoot([Particle(pdg, momentum, origin)], rng)
        seen = energy >= settings.threshold_mev / 1000
        x, y, z = CENTRES_CM[cubes[seen]].astype(np.float32).T
        return {
            "event": np.int64(number),
            "pdg": np.int32(pdg),
            "energy": np.float32(kinetic),
            "hit_x": x,
            "hit_y": y,
            "hit_z": z,
            "hit_e": energy[seen].astype(np.float32),
        }

    write_shard(output, "events", range(first, first + count), shower)
