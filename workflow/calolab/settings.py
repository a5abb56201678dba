"""What every part of the config shares, and the settings that all studies use.

Of a module named `settings`, a job's key takes in only the definitions that the job's code uses.
So a new key reruns only the jobs that receive it.
"""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from pydantic_core import PydanticCustomError

Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[list[PositiveInt], Field(min_length=1)]
Fraction = Annotated[float, Field(ge=1e-4, lt=1)]
Device = Literal["auto", "cpu", "cuda"]
EnergyUnit = Literal["keV", "MeV", "GeV", "TeV"]
AnyPath = Annotated[Path, PlainValidator(lambda given: Path(str(given)))]
"""pydantic's own check refuses a name that is not UTF-8."""
Patterns = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""Paths as users type them: one or a list, with `~` and globs."""
Samples = dict[str, Annotated[Patterns, Field(min_length=1)]]
LIMITS = {
    ("seed", "seed_offset"): 2**63,
    ("events", "steps", "rounds", "epochs", "patience", "_mb", "low", "high"): 10**9,
    ("trials",): 10_000,
    ("layers", "depths", "threads", "copies"): 256,
    ("",): 65_536,
}
"""The largest whole number that a key with such an ending may have."""


def nearest(word: str, valid: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(valid), n=1, cutoff=0)[0]


def names_other_than(*taken: str) -> AfterValidator:
    """For `external` and `models`, whose names share metrics.csv with a study's own."""

    def check(entries: dict[str, Any]) -> dict[str, Any]:
        for name in sorted(entries.keys() & taken):
            raise ValueError(f"the name {name} is taken; choose another")
        return entries

    return AfterValidator(check)


def mapping_only(*branches: str) -> AfterValidator:
    """For `layout`, which can map only the branches that a study reads."""
    branches += ("n_hit",)

    def check(layout: Layout) -> Layout:
        for name in sorted(layout.branches.keys() - branches):
            raise ValueError(f"no branch {name} to map; the nearest is {nearest(name, branches)}")
        return layout

    return AfterValidator(check)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        checked = {}
        for key, value in given.items():
            if key not in cls.model_fields:
                context = {"key": key, "nearest": nearest(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key {key}", context)
            annotation = cls.model_fields[key].annotation
            if isinstance(value, bool) and bool not in (annotation, *get_args(annotation)):
                # Pydantic would read `true` as 1.
                raise PydanticCustomError("of_key", "cannot be true or false", {"key": key})
            if isinstance(value, dict) and get_origin(annotation) is dict:
                # `models.NAME: null` removes an entry that a preset brings.
                value = {name: entry for name, entry in value.items() if entry is not None}
            checked[key] = value
        return checked

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        for key, value in self:
            most = next(limit for endings, limit in LIMITS.items() if key.endswith(endings))
            for each in value if isinstance(value, list | tuple) else [value]:
                if isinstance(each, int) and each > most:
                    context = {"key": key, "most": f"{most:,}", "given": f"{each:,}"}
                    raise PydanticCustomError(
                        "of_key", "must be at most {most}, not {given}", context
                    )
        return self


class Splits(Settings):
    """The rest is for training."""

    validation: Fraction
    test: Fraction

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> Self:
        if self.validation + self.test >= 1:
            raise ValueError("validation and test leave no events for training")
        return self


class Bounds(Settings):
    """Both ends are included."""

    low: float = -1e300
    high: float = 1e300


def _values_or_bounds(given: Any) -> Any:
    return (
        Bounds(**given)
        if isinstance(given, dict)
        else [given]
        if isinstance(given, int | float)
        else given
    )


Selection = dict[str, Annotated[list[float] | Bounds, BeforeValidator(_values_or_bounds)]]
"""By a label's branch, in the file's own units."""


class Layout(Settings):
    """Where a user's ROOT files differ from a study's own."""

    tree: str | None = None
    branches: dict[str, str] = {}
    rows_apart: Literal["same_event", "other_event"] | None = None


class CellLayout(Layout):
    """For a calorimeter whose hits are each one energy."""

    hit_energy_unit: EnergyUnit = "GeV"
    energy_unit: EnergyUnit = "GeV"
    threshold_mev: NonNegativeFloat = 0


class Resources(Settings):
    """What a training job asks of a cluster. None of it enters a key or a model file."""

    gpus: PositiveInt = 1
    memory_mb: PositiveInt = 4000
    disk_mb: PositiveFloat = 10.0
    events_per_second: PositiveFloat = 200.0
    basis: str = "a guess"


class ModelSettings(Settings):
    """An entry under a study's `models`."""

    planning_keys: ClassVar[set[str]] = {"search"}
    """Only the planner reads these. A model's jobs see them at their defaults."""
    predicts: ClassVar[bool] = True
    """Whether it answers for the study's targets, which a generator does not."""
    reads_images: ClassVar[bool] = False
    """Whether it trains from image shards, in place of event tables."""
    architecture: str
    threads: PositiveInt = 1

    @property
    def subset(self) -> list[tuple[str | None, int]]:
        """If it learns from a part of the events: how many of each split, or of all."""
        return []


class Training(ModelSettings):
    """The base of every network's settings. Schedules count steps, never seconds."""

    lr: PositiveFloat
    steps: PositiveInt
    batch_size: PositiveInt
    optimizer: Literal["adamw", "sgd"] = "adamw"
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["cosine", "stairs", "constant"] = "cosine"
    warmup_steps: NonNegativeInt = 0
    max_gradient_norm: PositiveFloat | None = None
    validations: PositiveInt = 10
    validation_events: PositiveInt = 10_000
    patience: PositiveInt | None = None
    group_by_length: bool = False
    mixed_precision: bool = True
    compile: bool = False
    resources: Resources = Field(default_factory=Resources, exclude=True)


class StudySettings(Settings):
    """What every study's section of the config has. It adds its `models` and its simulation."""

    events: PositiveInt
    shard_events: PositiveInt
    files: Patterns = []
    external: Samples = {}
    layout: Layout = Layout()
    select: Selection = {}
    splits: Splits
