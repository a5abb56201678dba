"""The `claims` part of config/published.yaml. docs/results.md explains each key."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from calolab.settings import Settings

VERDICTS = HOLDS, FAILS, OPEN, NOT_RUN = "holds", "does not hold", "not resolved", "not run"


class Rival(Settings):
    """What a claim's own figure is held against. A key left out is the claim's."""

    sample: str | None = None
    model: str | None = None
    metric: str | None = None
    name: str | None = None


class Claim(Settings):
    claim: str
    where: str | None = None
    published: str | None = None
    sample: str = "test"
    model: str
    metric: str
    against: list[
        Annotated[Rival, BeforeValidator(lambda v: {"model": v} if isinstance(v, str) else v)]
    ] = Field(default_factory=list)
    ratio: bool = False
    below: float | None = None
    above: float | None = None
    seeds: list[str] = Field(default_factory=list)
    note: str | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise ValueError("give one of below and above")
        if self.ratio and (self.seeds or not self.against):
            raise ValueError("a ratio needs `against`, and takes no `seeds`")
        return self


class StudyClaims(Settings):
    title: str
    simulated: str = ""
    published_scale: str = ""
    cannot_show: str = ""
    theirs: list[Claim] = Field(default_factory=list)
    ours: list[Claim] = Field(default_factory=list)
