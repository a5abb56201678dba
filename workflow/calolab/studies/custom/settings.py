"""The section `custom` of the config. docs/custom.md explains each key."""

import math
import re
from contextlib import suppress
from typing import Annotated, Any, Literal, Self
from zlib import crc32

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)

from calolab.models.settings import Blend, SearchedHitNetwork, Xgboost
from calolab.settings import Layout, Selection, Settings, Splits, names_other_than, nearest
from calolab.studies.custom.survey import Survey

MOST_DIMENSIONS, MOST_CELLS, MOST_DETECTORS = 4, 1_000_000, 16
FIRST_TEXT_CODE = 2**40  # above any class that is a number
TAKEN = ("event", "run", "entry", "file", "outside", "split", "deposit", "spread", "beyond")


def _listed(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


Name = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_listed)]
EventNumbers = Annotated[Names, Field(max_length=2)]
"""The event's number, after the run's if it needs one."""


class Hits(Settings):
    """Those of one sub-detector. With no `position` and no `cell`, every cell has its place."""

    energy: Name
    position: Annotated[Names, Field(max_length=MOST_DIMENSIONS)] = []
    cell: Name | None = None
    shape: Annotated[list[PositiveInt], Field(max_length=MOST_DIMENSIONS)] = []
    map: str | None = None
    extras: Names = []
    count: Name | None = None
    event: EventNumbers = []

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if len(given := [key for key in ("position", "shape", "map") if getattr(self, key)]) > 1:
            raise ValueError(f"{' and '.join(given)} both say where the hits lie; keep one")
        if math.prod(self.shape) > MOST_CELLS:
            raise ValueError(f"shape has over {MOST_CELLS:,} cells")
        return self

    @property
    def is_dense(self) -> bool:
        return not (self.position or self.cell)


class Question(Settings):
    """One target, by the branches of its truth."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)
    class_: Name | None = Field(None, alias="class")
    number: Annotated[Names, Field(max_length=3)] = []
    direction: Annotated[Names, Field(max_length=3)] = []
    degrees: bool = False
    """Needed only for angles so small that they could be radians."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        kinds = ("class", "number", "direction")
        keys = (
            {k for k, v in given.items() if v} - {"degrees"} if isinstance(given, dict) else set()
        )
        for key in keys - {*kinds}:
            raise ValueError(f"there is no kind {key}; the nearest is {nearest(str(key), kinds)}")
        if len(keys) != 1:
            raise ValueError("it needs one of class, number and direction, as in {class: pdg}")
        return given

    @property
    def names(self) -> list[str]:
        return [self.class_] if self.class_ else self.number or self.direction


class Files(Settings):
    path: str
    labels: dict[Name, float | str] = {}
    """The truth of every event in them, in place of a branch of that name."""


def _as_files(given: Any) -> Any:
    return [{"path": each} if isinstance(each, str) else each for each in _listed(given)]


def code_of(label: float | str) -> float:
    """A class as a number, so that names pass where only numbers do."""
    with suppress(ValueError):
        if math.isfinite(number := float(label)):
            return number
    return FIRST_TEXT_CODE + crc32(str(label).encode())


def _with_codes(given: Any) -> Any:
    def coded(wanted: Any) -> Any:
        if isinstance(wanted, list):
            return [code_of(each) if isinstance(each, str) else each for each in wanted]
        return [code_of(wanted)] if isinstance(wanted, str) else wanted

    return {name: coded(own) for name, own in given.items()} if isinstance(given, dict) else given


def _usable_names(targets: dict[str, Question]) -> dict[str, Question]:
    for name in targets:
        if name in TAKEN or name.startswith("true_"):
            raise ValueError(f"the name {name} is taken; choose another")
        if not re.fullmatch(r"[A-Za-z]\w{0,39}", name, re.ASCII):
            raise ValueError(f"{name} must be a letter, and then letters, digits and _")
    return targets


FileList = Annotated[list[Files], BeforeValidator(_as_files)]
Detectors = Annotated[list[Hits], Field(max_length=MOST_DETECTORS), BeforeValidator(_listed)]
Symmetry = Literal["mirror_x", "mirror_y", "mirror_z", "rotate_z"]


class Hitnet(SearchedHitNetwork):
    steps: PositiveInt | None = None  # type: ignore[assignment]
    """By default it follows the number of training events."""


class Bounded(Settings):
    """Trees hold their events in memory."""

    most_events: PositiveInt


class Trees(Bounded, Xgboost):
    pass


class Combined(Bounded, Blend):
    pass


class Surveyed(Settings):
    """What a model's settings gain from the files, before its jobs are planned."""

    survey: Survey


class SurveyedHitnet(Surveyed, SearchedHitNetwork):
    symmetries: list[Symmetry] = []


class SurveyedBounded(Surveyed, Bounded):
    @property
    def subset(self) -> list[tuple[str | None, int]]:
        """Even of fewer events, so that one job computes the features of many small files."""
        return [("train", self.most_events), ("validation", self.most_events // 4 + 1)]


class SurveyedTrees(SurveyedBounded, Xgboost):
    pass


class SurveyedCombined(SurveyedBounded, Blend):
    pass


Model = Annotated[Hitnet | Trees | Combined, Field(discriminator="architecture")]


class Custom(Settings):
    files: FileList = []
    external: Annotated[dict[str, FileList], names_other_than("test")] = {}
    hits: Detectors = []
    event: EventNumbers = []
    map: str | None = None
    targets: Annotated[dict[str, Question], AfterValidator(_usable_names)] = {}
    symmetries: Annotated[list[Symmetry], BeforeValidator(_listed)] = []
    layout: Layout = Layout()
    select: Annotated[Selection, BeforeValidator(_with_codes)] = {}
    splits: Splits
    training_shares: list[Annotated[float, Field(gt=0, lt=1)]]
    models: Annotated[dict[str, Model], names_other_than("constant", "plain")]
    survey: Survey | None = None
    """A run fills it in, and a model file keeps it."""

    @property
    def numbers(self) -> list[str]:
        return next((given for given in (self.event, *(h.event for h in self.hits)) if given), [])

    @property
    def detectors(self) -> list[Hits]:
        """`map` may stand beside `hits`, for the entries that do not say where theirs lie."""
        return [
            hits if hits.position or hits.shape or hits.map else hits.model_copy(update=shared)
            for hits in self.hits
            for shared in [{"map": self.map}]
        ]
