"""BESIII for Geant4: the crystals, and plain tubes for the material before and behind them."""

from typing import Any

import numpy as np

from calolab.arrays import Array
from calolab.simulation.geant4 import g4
from calolab.studies.antineutron.detector.crystals import corners_cm

# Name, material, inner and outer radius, and the span in |z|, all in cm.
TUBES = (
    ("beam_pipe", "G4_Be", 3.15, 3.29, 0, 119),
    ("chamber_inner_wall", "carbon_fibre", 5.9, 6.02, 0, 119),
    ("chamber_gas", "helium_propane", 6.02, 79.85, 0, 119),
    ("chamber_outer_wall", "carbon_fibre", 79.85, 81, 0, 119),
    ("chamber_end_plate", "G4_Al", 6, 81, 119, 121),
    ("time_of_flight_barrel", "G4_PLASTIC_SC_VINYLTOLUENE", 82, 92, 0, 115),
    ("time_of_flight_end", "G4_PLASTIC_SC_VINYLTOLUENE", 41, 89, 133, 138),
    ("coil", "G4_Al", 140, 155, 0, 176),
    ("iron_barrel", "G4_Fe", 170, 200, 0, 197),
    ("iron_end", "G4_Fe", 50, 200, 205, 235),
)


def _material(name: str) -> Any:
    return g4.G4NistManager.Instance().FindOrBuildMaterial(name)


def _define_mixtures() -> None:
    nist, g_per_cm3 = g4.G4NistManager.Instance(), g4.g / g4.cm3
    nist.BuildMaterialWithNewDensity("carbon_fibre", "G4_C", 1.57 * g_per_cm3)
    gas = g4.G4Material("helium_propane", 0.00085 * g_per_cm3, 2)  # 60:40 by volume
    gas.AddMaterial(_material("G4_He"), 0.12)
    gas.AddMaterial(_material("G4_PROPANE"), 0.88)


def _untwisted(front: Array, back: Array) -> Array:
    """The back outline (4, 2) moved by micrometres, so that its edges parallel the front's.

    Geant4 treats a side with any twist at all as curved, which is slower and less exact.
    """
    normals = (np.roll(front, -1, axis=0) - front)[:, ::-1] * (1, -1)
    offsets = (normals * (np.roll(back, -1, axis=0) + back) / 2).sum(axis=1)
    meeting = [[corner - 1, corner] for corner in range(4)]
    return np.linalg.solve(normals[meeting], offsets[meeting][..., None])[..., 0]


def _crystal(faces: Array) -> tuple[Any, Any]:
    """The solid between two parallel faces (2, 4, 3), and the transform that places it."""
    front, back = faces * g4.cm
    z_axis = np.cross(front[2] - front[0], front[3] - front[1])
    z_axis *= np.sign(z_axis @ (back[0] - front[0])) / np.linalg.norm(z_axis)
    x_axis = np.cross(front[1] - front[0], z_axis)
    x_axis /= np.linalg.norm(x_axis)
    frame = np.stack([x_axis, np.cross(z_axis, x_axis), z_axis])
    middle = (front.mean(axis=0) + back.mean(axis=0)) / 2
    local = (np.stack([front, back]) - middle) @ frame.T
    if np.cross(local[0, 2] - local[0, 0], local[0, 3] - local[0, 1])[2] > 0:
        local = local[:, ::-1]  # Geant4 wants the corners clockwise
    local[1, :, :2] = _untwisted(*local[:, :, :2])
    outline = g4.G4TwoVectorVector([g4.G4TwoVector(x, y) for x, y, _ in local.reshape(8, 3)])
    solid = g4.G4GenericTrap("crystal", local[1, :, 2].mean(), outline)
    rotation = g4.G4RotationMatrix()
    rotation.rotateAxes(*(g4.G4ThreeVector(*axis) for axis in frame))
    return solid, g4.G4Transform3D(rotation, g4.G4ThreeVector(*middle))


def build_geometry() -> tuple[Any, list[Any]]:
    _define_mixtures()
    cm = g4.cm
    world = g4.G4LogicalVolume(
        g4.G4Tubs("world", 0, 201 * cm, 236 * cm, 0, g4.twopi), _material("G4_AIR"), "world"
    )
    for name, material, inner, outer, near, far in TUBES:
        spans = [(near, far), (-far, -near)] if near else [(-far, far)]
        for low, high in spans:
            solid = g4.G4Tubs(name, inner * cm, outer * cm, (high - low) / 2 * cm, 0, g4.twopi)
            volume = g4.G4LogicalVolume(solid, _material(material), name)
            middle = g4.G4ThreeVector(0, 0, (high + low) / 2 * cm)
            g4.G4PVPlacement(None, middle, volume, name, world, False, 0)

    crystals, caesium_iodide = [], _material("G4_CESIUM_IODIDE")
    for index, faces in enumerate(corners_cm()):
        solid, transform = _crystal(faces)
        crystals.append(g4.G4LogicalVolume(solid, caesium_iodide, "crystal"))
        g4.G4PVPlacement(transform, crystals[-1], "crystal", world, False, index)
    return g4.G4PVPlacement(None, g4.G4ThreeVector(), world, "world", None, False, 0), crystals
