"""What a first look through the files finds. It takes the place of a detector's description."""

from pydantic import BaseModel

from calolab.targets.settings import Target


class Cells(BaseModel):
    """Of a sub-detector whose hits have no position. With neither `shape` nor `positions`, a cell's
    place among the others stands in, and the network learns an embedding of each."""

    count: int
    shape: list[int] = []
    ids: list[int] = []
    """In rising order. By default they count from 0."""
    positions: list[list[float]] = []
    checksum: str = ""
    """Of the map."""

    @property
    def is_embedded(self) -> bool:
        return not (self.shape or self.positions)

    @property
    def dimensions(self) -> int:
        return len(self.positions[0]) if self.positions else len(self.shape) or 1


class Scales(BaseModel):
    """From training events. They take a file's units and origin out of all that a model sees."""

    detectors: int
    dimensions: int
    extras: int
    embedded: int
    """The cells with an embedding, of all sub-detectors."""
    energy: float
    """A typical hit's."""
    levels: list[float]
    """Some quantiles of the hits' energies, as logarithms in that unit."""
    pitch: list[float]
    """The distance between neighbouring hits, along each axis."""
    size: float
    """A typical event's radius, in pitches."""
    low: list[float]
    high: list[float]
    """The ends of each axis, and then of each extra."""
    extra_centres: list[float]
    extra_spreads: list[float]
    beam: list[float] | None
    """The direction that most showers lie along, if there is one."""

    @property
    def axes(self) -> list[str]:
        return [f"x{index}" for index in range(self.dimensions)]

    @property
    def extra_names(self) -> list[str]:
        return [f"extra{index}" for index in range(self.extras)]

    @property
    def middle(self) -> list[float]:
        return [(self.low[axis] + self.high[axis]) / 2 for axis in range(self.dimensions)]


class Survey(BaseModel):
    cells: list[Cells | None]
    scales: Scales
    targets: list[Target]
    in_degrees: list[str]
    """The directions whose angles are."""
    training_events: int
    left_out: dict[str, int]
    """How many, of each kind that the reader drops."""
