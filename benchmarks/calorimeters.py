"""Two calorimeters unlike the studies', to try `custom` on. A process simulates one shard."""

import sys
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from calolab.files import atomic
from calolab.seeds import stream
from calolab.simulation.geant4 import Geant4, Particle, g4
from calolab.simulation.shard import Event, write_shard

SAMPLING, FINE = (30, 16, 16), (40, 30, 30)  # layers, rows and columns
IRON_CM, PLASTIC_CM, TILE_CM, VOXEL_CM = 2.0, 0.5, 3.0, 0.5


def _box(name: str, sides_cm: tuple[float, ...], material: str) -> Any:
    solid = g4.G4Box(name, *(side / 2 * g4.cm for side in sides_cm))
    return g4.G4LogicalVolume(
        solid, g4.G4NistManager.Instance().FindOrBuildMaterial(material), name
    )


def _centres_cm(shape: tuple[int, ...], across_cm: float, along_cm: float) -> np.ndarray:
    """x, y and z of each cell. The front face is at z = 0."""
    layer, row, column = np.indices(shape).reshape(3, -1)
    x, y = (across_cm * (index - (shape[1] - 1) / 2) for index in (column, row))
    return np.column_stack([x, y, along_cm * (layer + 0.5)])


def _geant4(cell: Any, centres_cm: np.ndarray, *plates: tuple[Any, float]) -> Geant4:
    def build() -> tuple[Any, list[Any]]:
        world = _box("world", (200,) * 3, "G4_Galactic")
        places = [*((cell, centre) for centre in centres_cm), *((p, (0, 0, z)) for p, z in plates)]
        for index, (volume, centre) in enumerate(places):
            place = g4.G4ThreeVector(*np.multiply(centre, g4.cm))
            g4.G4PVPlacement(None, place, volume, "part", world, False, index)
        return g4.G4PVPlacement(None, g4.G4ThreeVector(), world, "world", None, False, 0), [cell]

    return Geant4(build, commands=["/run/setCut 2 mm"])


def _particle(rng: np.random.Generator, pdg: int, gev: tuple[float, float], cm: float) -> Particle:
    """Within 17° of the z axis in each plane, and so many cm from the middle."""
    direction = np.array([*rng.uniform(-0.3, 0.3, 2), 1])
    momentum = np.exp(rng.uniform(*np.log(gev))) * direction / np.linalg.norm(direction)
    return Particle(pdg, momentum, np.array([*rng.uniform(-cm, cm, 2), -3]))


def sampling(output: Path, numbers: range) -> None:
    """Iron and scintillator tiles; electrons, photons and pions of 2 to 20 GeV; in MeV and mm."""
    centres = _centres_cm(SAMPLING, TILE_CM, period := IRON_CM + PLASTIC_CM)
    tile = _box("tile", (TILE_CM, TILE_CM, PLASTIC_CM), "G4_PLASTIC_SC_VINYLTOLUENE")
    iron = _box("iron", (SAMPLING[1] * TILE_CM,) * 2 + (IRON_CM,), "G4_Fe")
    geant4 = _geant4(tile, centres, *((iron, period * layer) for layer in range(SAMPLING[0])))

    def shower(number: int) -> Event:
        particle = _particle(rng := stream(1, number), (11, 22, 211)[number % 3], (2, 20), 5)
        cells, gev = geant4.shoot([particle], rng)
        seen, truth = gev > 4e-4, zip(("px", "py", "pz"), particle.momentum_gev, strict=True)
        hits = dict(zip("xyz", np.float32(10 * centres[cells[seen]]).T, strict=True))
        return {
            "pdg": np.int32(particle.pdg),
            **dict(truth),
            **hits,
            "edep": np.float32(1e3 * gev[seen]),
        }

    write_shard(output, "calo", numbers, shower)


def fine(output: Path, numbers: range) -> None:
    """Lead tungstate in 36,000 voxels; electrons and photons of 3 to 12 GeV; as CaloChallenge's."""
    voxel = _box("voxel", (VOXEL_CM,) * 3, "G4_PbWO4")
    geant4 = _geant4(voxel, _centres_cm(FINE, VOXEL_CM, VOXEL_CM))
    with atomic(output) as scratch, h5py.File(scratch, "w") as file:
        size, cells = len(numbers), np.prod(FINE)
        showers = file.create_dataset(
            "showers", (size, cells), "f4", chunks=(1, cells), compression="lzf"
        )
        pdg, momentum = np.array([11, 22])[np.array(numbers) % 2], np.zeros((size, 3))
        for row, number in enumerate(numbers):
            particle = _particle(rng := stream(2, number), int(pdg[row]), (3, 12), 2)
            hit, gev = geant4.shoot([particle], rng)
            showers[row] = np.bincount(hit, 1e3 * gev * (gev > 1.5e-5), cells)
            momentum[row] = 1e3 * particle.momentum_gev
        file["incident_energies"] = np.linalg.norm(momentum, axis=1, keepdims=True)
        file["pdg"], file["momentum"] = pdg, momentum


if __name__ == "__main__":
    name, first, count, output = sys.argv[1:]
    {"sampling": sampling, "fine": fine}[name](
        Path(output), range(int(first), int(first) + int(count))
    )
