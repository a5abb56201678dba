"""A study's targets, as it describes them. Each kind's folder holds what follows from that.

Every model gives a target's answer in one raw form, so that answers can be blended. `columns`
names it, in NumPy or in torch: `xp` is that library.
"""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat

from calolab.settings import Settings


class Named(Settings):
    name: str
    prefixed: bool = True
    """Whether its metrics begin with its name."""
    metrics: tuple[str, ...] | None = None
    """Those of its kind that go into metrics.csv; by default, all."""

    def metric(self, name: str) -> str:
        return f"{self.name}_{name}" if self.prefixed else name


class Classes(Named):
    """The label is an index into `names`, or negative if unknown. The raw answer is logits."""

    kind: Literal["classes"] = "classes"
    label: str
    names: Annotated[tuple[str, ...], Field(min_length=2)]
    values: tuple[float, ...] | None = None
    """If given, what the predicted column holds for each class, in place of its index."""
    score: str | None = None
    """If given, the one predicted column: the probability of the second of two classes."""

    def column(self, index: int) -> str:
        return self.score or f"{self.name}_{self.names[index]}"

    @property
    def all_columns(self) -> list[str]:
        """Those that any model may give, with its uncertainties."""
        each = [self.column(index) for index in range(len(self.names))]
        return [self.score] if self.score else [self.name, *each]

    def columns(self, probabilities: Any, xp: Any) -> dict[str, Any]:
        if self.score:
            return {self.score: probabilities[:, 1]}
        each = {self.column(index): probabilities[:, index] for index in range(len(self.names))}
        likeliest = probabilities.argmax(1)
        values = self.values or range(len(self.names))
        # A float, so that an empty event can have NaN; of 64 bits, for the PDG codes of nuclei.
        one = xp.ones_like(probabilities[:, 0])
        return {self.name: sum(v * one * (likeliest == i) for i, v in enumerate(values))} | each


class Number(Named):
    """The raw answer is in units of `typical`: its logarithm, for a positive number."""

    kind: Literal["number"] = "number"
    label: str
    positive: bool = True
    typical: PositiveFloat = 1.0

    @property
    def all_columns(self) -> list[str]:
        return [self.name + suffix for suffix in ("", "_low", "_high")]

    def columns(self, raw: Any, xp: Any, suffix: str = "") -> dict[str, Any]:
        return {self.name + suffix: self.typical * (xp.exp(raw) if self.positive else raw)[:, 0]}


class Direction(Named):
    """The labels are φ and θ in radians, or x, y and z. The raw answer is a vector along it."""

    kind: Literal["direction"] = "direction"
    labels: tuple[str, str] | tuple[str, str, str]
    angles: tuple[str, str] | None = None
    """If given, the predicted columns, φ and θ, in place of a unit vector's."""

    @property
    def predicted(self) -> tuple[str, ...]:
        return self.angles or tuple(f"{self.name}_{axis}" for axis in "xyz")

    @property
    def all_columns(self) -> list[str]:
        return [*self.predicted, self.metric("confidence"), f"{self.name}_radius"]

    def columns(self, vectors: Any, xp: Any) -> dict[str, Any]:
        x, y, z = (vectors[:, axis] for axis in range(3))
        if self.angles:
            values = [xp.atan2(y, x), xp.atan2(xp.sqrt(x * x + y * y), z)]
        else:
            values = [part / xp.sqrt(x * x + y * y + z * z + 1e-30) for part in (x, y, z)]
        return dict(zip(self.predicted, values, strict=True))


Target = Annotated[Classes | Number | Direction, Field(discriminator="kind")]
