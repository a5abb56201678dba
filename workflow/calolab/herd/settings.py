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

from calolab.nn.settings import HitNetwork
from calolab.settings import (
    CellLayout,
    Patterns,
    Samples,
    Settings,
    Splits,
    Training,
    mapping_only,
    names_other_than,
)
from calolab.training.settings import Searchable

Band = Literal["low", "high"]
BANDS: tuple[Band, ...] = get_args(Band)
Bands = Annotated[
    list[Band], Field(min_length=1), AfterValidator(lambda given: [b for b in BANDS if b in given])
]
Share = Annotated[float, Field(gt=0, le=1)]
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
    """What the plan needs to know of a model. Its jobs see these keys at their defaults."""

    spans_bands: ClassVar[bool] = False
    """Whether one model learns from all its bands, as it must if true energies are unknown."""
    bands: Bands = Field(default=list(BANDS))
    events: Annotated[int, Field(ge=40)] | None = None


class Trees(Settings):
    lr: Share
    rounds: PositiveInt
    patience: PositiveInt
    max_depth: PositiveInt
    min_child_weight: NonNegativeFloat
    subsample: Share
    colsample_bytree: Share
    reg_lambda: NonNegativeFloat
    max_bin: Annotated[int, Field(ge=2)] = 256
    threads: PositiveInt = 1


class Xgboost(Classifier, Trees):
    architecture: Literal["xgboost"]


class Combined(Classifier, Trees):
    spans_bands = True
    architecture: Literal["combined"]
    network: str
    copies: NonNegativeInt
    search: None = None


class Transformer(Classifier, Training):
    architecture: Literal["transformer"]
    width: Annotated[int, Field(gt=0, multiple_of=2)]
    heads: PositiveInt
    layers: PositiveInt
    feedforward: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    max_hits: PositiveInt | None
    mirror: bool
    epochs: PositiveInt
    steps: NonNegativeInt = 0  # 0 for as many as the epochs take
    group_by_length: bool = True

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self


class Hitnet(Classifier, HitNetwork):
    spans_bands = True
    threshold_mev: Annotated[float, Field(gt=0, le=1000)]
    shifted: Annotated[float, Field(ge=0, le=1)]
    jitter: Annotated[float, Field(ge=0, le=1)]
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


class Herd(Settings):
    bands: Bands
    events: Events
    shard_events: ShardEvents
    simulation: Simulation
    cut_check_events: CheckEvents
    files: Patterns
    external: Annotated[Samples, FREE_NAMES]
    layout: Annotated[FileLayout, mapping_only(*BRANCHES)]
    splits: Splits
    features: Features
    spectra: Spectra
    models: Annotated[dict[str, Model], FREE_NAMES]

    @model_validator(mode="after")
    def _networks_can_be_joined(self) -> Self:
        for name, model in self.models.items():
            if not isinstance(model, Combined):
                continue
            network = self.models.get(model.network)
            if not isinstance(network, Hitnet):
                raise ValueError(
                    f"models.{name}.network is {model.network}, which is no hitnet among the "
                    f"models; name one, or set herd.models.{name}=null"
                )
            if unlearnt := [b for b in model.bands if b in self.bands and b not in network.bands]:
                raise ValueError(
                    f"models.{name}.bands holds {unlearnt[0]}, but models.{model.network}.bands "
                    "does not"
                )
        return self
