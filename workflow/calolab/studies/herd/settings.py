"""The `herd` section of the config. config/README.md explains each key."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from calolab.models.settings import Attention, Blend, HitNetwork, Trees
from calolab.settings import (
    CellLayout,
    Dropout,
    Samples,
    Settings,
    Share,
    StudySettings,
    mapping_only,
    names_other_than,
)
from calolab.targets.settings import Classes
from calolab.training.settings import Searchable

ELECTRON = Classes(
    name="species", prefixed=False, label="electron", names=("proton", "electron"), score="score"
)
Band = Literal["low", "high"]
BANDS: tuple[Band, ...] = get_args(Band)
Bands = Annotated[
    list[Band], Field(min_length=1), AfterValidator(lambda given: [b for b in BANDS if b in given])
]
BRANCHES = ("hit_x", "hit_y", "hit_z", "hit_e", "pdg", "energy", "event")
BASELINE = "lateral_cut"
FREE_NAMES = names_other_than(*BANDS, BASELINE)


class Simulation(Settings):
    threshold_mev: Annotated[float, Field(gt=0, le=1000)]
    min_path_cm: Annotated[float, Field(gt=0, le=80)]
    geant4_commands: list[str]


class FileLayout(CellLayout):
    length_unit: Literal["mm", "cm", "m"] = "cm"
    origin: tuple[float, float, float] = (0, 0, 0)


class Features(Settings):
    profile_radius_cm: PositiveFloat


class Spectra(Settings):
    proton_index: Annotated[float, Field(gt=1, le=5)]
    electron_index: Annotated[float, Field(gt=1, le=5)]
    protons_per_electron: PositiveFloat
    bins_per_decade: Annotated[int, Field(ge=1, le=20)]


class Classifier(Searchable):
    """Every model's settings begin with this."""

    planning_keys: ClassVar[set[str]] = {"search", "bands", "events"}
    spans_bands: ClassVar[bool] = False
    """Whether one model learns from all its bands, as it must if true energies are unknown."""
    bands: Bands = Field(default=list(BANDS))
    events: Annotated[int, Field(ge=40)] | None = None

    @property
    def subset(self) -> list[tuple[str | None, int]]:
        return [(None, self.events)] if self.events else []


class Xgboost(Classifier, Trees):
    architecture: Literal["xgboost"]


class Combined(Classifier, Blend):
    spans_bands = True
    search: None = None


class Transformer(Classifier, Attention):
    architecture: Literal["transformer"]
    width: Annotated[int, Field(gt=0, multiple_of=2)]
    feedforward: PositiveInt
    dropout: Dropout
    max_hits: PositiveInt | None
    mirror: bool
    epochs: PositiveInt
    steps: NonNegativeInt = 0  # 0 for as many as the epochs take
    group_by_length: bool = True


class Hitnet(Classifier, HitNetwork):
    spans_bands = True
    threshold_mev: Annotated[float, Field(gt=0, le=1000)]
    shifted: Share
    jitter: Share
    hit_loss: NonNegativeFloat
    group_by_length: bool = True


Model = Annotated[Xgboost | Transformer | Hitnet | Combined, Field(discriminator="architecture")]


class Events(Settings):
    low: Annotated[int, Field(ge=20)]
    high: Annotated[int, Field(ge=20)]


class ShardEvents(Settings):
    low: PositiveInt
    high: PositiveInt


class CheckEvents(Settings):
    low: NonNegativeInt
    high: NonNegativeInt


class Herd(StudySettings):
    bands: Bands
    events: Events  # type: ignore[assignment]
    shard_events: ShardEvents  # type: ignore[assignment]
    simulation: Simulation
    cut_check_events: CheckEvents
    external: Annotated[Samples, FREE_NAMES]
    layout: Annotated[FileLayout, mapping_only(*BRANCHES)]
    features: Features
    spectra: Spectra
    models: Annotated[dict[str, Model], FREE_NAMES]

    @model_validator(mode="after")
    def _networks_cover_their_blends(self) -> Self:
        for name, model in self.models.items():
            if not isinstance(model, Combined) or not (network := self.models.get(model.network)):
                continue
            if unlearnt := [b for b in model.bands if b in self.bands and b not in network.bands]:
                raise ValueError(
                    f"models.{name}.bands holds {unlearnt[0]}, but models.{model.network}.bands "
                    "does not"
                )
        return self
