"""Geant4 as a function: particles in, energy per cell out."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from calolab.errors import CalolabError
from calolab.simulation.installation import import_geant4

g4: Any = import_geant4()


@dataclass(frozen=True)
class Particle:
    pdg: int
    momentum_gev: NDArray[np.float64]
    origin_cm: NDArray[np.float64]


Geometry = Callable[[], tuple[Any, Sequence[Any]]]
"""Builds the placed world and the cells' logical volumes. A cell's copy number is its index."""


class _Detector(g4.G4VUserDetectorConstruction):
    def __init__(self, geometry: Geometry, field_tesla: float) -> None:
        super().__init__()
        self.geometry, self.field_tesla = geometry, field_tesla

    def Construct(self) -> Any:
        self.world, self.cells = self.geometry()
        return self.world

    def ConstructSDandField(self) -> None:
        # A built-in scorer, so that no Python runs per step.
        scorer = g4.G4MultiFunctionalDetector("cells")
        scorer.RegisterPrimitive(g4.G4PSEnergyDeposit("energy"))
        g4.G4SDManager.GetSDMpointer().AddNewDetector(scorer)
        for cell in self.cells:
            cell.SetSensitiveDetector(scorer)
        if self.field_tesla:
            along_z = g4.G4ThreeVector(0, 0, self.field_tesla * g4.tesla)
            self.field = g4.G4GlobalMagFieldMessenger(along_z)


class _Source(g4.G4VUserPrimaryGeneratorAction):
    def __init__(self) -> None:
        super().__init__()
        # A gun, because a vertex made in Python is freed by both Python and Geant4.
        self.gun = g4.G4ParticleGun(1)
        self.particles: Sequence[Particle] = ()

    def GeneratePrimaries(self, event: Any) -> None:
        for particle in self.particles:
            kind = g4.G4ParticleTable.GetParticleTable().FindParticle(particle.pdg)
            momentum = g4.G4ThreeVector(*particle.momentum_gev * g4.GeV)
            mass = kind.GetPDGMass()
            self.gun.SetParticleDefinition(kind)
            self.gun.SetParticleEnergy(np.hypot(momentum.mag(), mass) - mass)
            self.gun.SetParticleMomentumDirection(momentum.unit())
            self.gun.SetParticlePosition(g4.G4ThreeVector(*particle.origin_cm * g4.cm))
            self.gun.GeneratePrimaryVertex(event)


class _Readout(g4.G4UserEventAction):
    deposits: dict[int, float]

    def EndOfEventAction(self, event: Any) -> None:
        self.deposits = dict(event.GetHCofThisEvent().GetHC(0))


def _apply(command: str) -> None:
    """As a macro, since only then does Geant4 say that it refused."""
    said, warned = io.StringIO(), io.StringIO()
    with NamedTemporaryFile("w") as macro, redirect_stdout(said), redirect_stderr(warned):
        print(command, file=macro, flush=True)
        g4.G4UImanager.GetUIpointer().ExecuteMacroFile(macro.name)
    if reason := warned.getvalue() or said.getvalue().partition("*** G4Exception")[2]:
        reason = " ".join(reason.replace("*", "").split())[:160]
        raise CalolabError(f"Geant4 refused the command {command!r}: {reason}")


class Geant4:
    """FTFP_BERT in one geometry. Geant4 allows one of these in a process."""

    def __init__(
        self, geometry: Geometry, field_tesla: float = 0.0, commands: Sequence[str] = ()
    ) -> None:
        self.manager = g4.G4RunManagerFactory.CreateRunManager(g4.G4RunManagerType.SerialOnly)
        self.manager.SetUserInitialization(_Detector(geometry, field_tesla))
        self.manager.SetUserInitialization(g4.FTFP_BERT())
        self.source, self.readout = _Source(), _Readout()
        self.manager.SetUserAction(self.source)
        self.manager.SetUserAction(self.readout)
        for command in ("/process/em/verbose 0", "/process/had/verbose 0", *commands):
            _apply(command)
        self.manager.Initialize()

    def shoot(
        self, particles: Sequence[Particle], rng: np.random.Generator
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """One event, seeded from `rng`: the cells that were hit and their energies in GeV."""
        first, second = rng.integers(1, 2**31, size=2)
        g4.G4UImanager.GetUIpointer().ApplyCommand(f"/random/setSeeds {first} {second}")
        self.source.particles = particles
        self.manager.BeamOn(1)
        deposits = self.readout.deposits
        cells = np.fromiter(deposits.keys(), np.int64, len(deposits))
        return cells, np.fromiter(deposits.values(), np.float64, len(deposits)) / g4.GeV
