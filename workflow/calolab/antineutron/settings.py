"""The `antineutron` section of the config. config/README.md explains each key."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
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

PaperTable = Literal["II", "III", "IV", "V", "VI", "VII"]
BRANCHES = ("m_eng", "m_phi", "m_the", "p_RM", "phi_RM", "the_RM", "runid", "evtid")
SIMULATED_SAMPLES = ("test", "no_partners")
BASELINES = ("constant", "clustering", "centroid")


class Simulation(Settings):
    field_tesla: Annotated[float, Field(gt=0, le=5)]
    noise_mev: Annotated[float, Field(ge=0, le=10)]
    threshold_mev: Annotated[float, Field(gt=0, le=100)]
    track_cone_deg: Annotated[float, Field(ge=0, le=60)]
    selection_mev: Annotated[float, Field(ge=0, le=500)]
    selection_cone_deg: Annotated[float, Field(gt=0, le=180)]


class FileLayout(CellLayout):
    angle_unit: Literal["rad", "deg"] = "rad"


class Backbone(Settings):
    operator: Literal["hco", "hco_k"]
    stem_stride: Literal[1, 2, 4]
    widths: Annotated[list[Annotated[int, Field(ge=2)]], Field(min_length=1)]
    depths: list[NonNegativeInt]
    drop_path: Annotated[float, Field(ge=0, lt=1)]

    @model_validator(mode="after")
    def _one_depth_per_width(self) -> Self:
        if len(self.widths) != len(self.depths):
            raise ValueError("widths and depths need one entry per stage each")
        return self


class Pyramid(Settings):
    width: PositiveInt
    stages: PositiveInt
    extra_levels: NonNegativeInt
    head_convolutions: NonNegativeInt


class Entry(Searchable):
    """What the plan needs to know of a model. Its jobs see these keys at their defaults."""

    tables: list[PaperTable] = Field(default_factory=list)
    seed_offset: NonNegativeInt = 0


class Vic(Entry, Training):
    architecture: Literal["vic"]
    image_width: Literal[60, 120, 240, 480, 960]
    backbone: Backbone
    pyramid: Pyramid
    box_cells: PositiveFloat
    momentum_layers: NonNegativeInt
    momentum_weight: NonNegativeFloat
    slow_event_power: Annotated[float, Field(ge=0, le=2)]

    @model_validator(mode="after")
    def _pyramid_fits_backbone(self) -> Self:
        if self.pyramid.stages > len(self.backbone.widths):
            raise ValueError("pyramid.stages exceeds the number of the backbone's stages")
        return self


class Hitnet(Entry, HitNetwork):
    disturbed_share: Annotated[float, Field(ge=0, le=1)]
    momentum_weight: NonNegativeFloat


Model = Annotated[Vic | Hitnet, Field(discriminator="architecture")]
FREE_NAMES = names_other_than(*SIMULATED_SAMPLES, *BASELINES)


class Antineutron(Settings):
    events: Annotated[int, Field(ge=50)]
    no_partners_events: NonNegativeInt
    shard_events: PositiveInt
    simulation: Simulation
    files: Patterns
    external: Annotated[Samples, FREE_NAMES]
    layout: Annotated[FileLayout, mapping_only(*BRANCHES)]
    splits: Splits
    tables: list[PaperTable]
    models: Annotated[dict[str, Model], FREE_NAMES]

    @field_validator("models")
    @classmethod
    def _keep_those_asked_for(
        cls, models: dict[str, Model], others: ValidationInfo
    ) -> dict[str, Model]:
        asked = set(others.data.get("tables", ()))
        return {name: m for name, m in models.items() if not m.tables or asked & set(m.tables)}
