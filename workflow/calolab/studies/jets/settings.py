"""The `jets` section of the config. config/README.md explains each key."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from calolab.models.settings import HitNetwork
from calolab.settings import (
    Dropout,
    Layout,
    Patterns,
    Samples,
    Settings,
    Share,
    StudySettings,
    Training,
    Widths,
    mapping_only,
    names_other_than,
)
from calolab.targets.settings import Classes
from calolab.training.settings import Searchable

HIT_BRANCHES = ("ieta", "iphi", "track", "ecal", "hcal")
JET_BRANCHES = ("y", "pt", "m0", "event", "collision")
BASELINES = {"multiplicity": "hit_count", "track_multiplicity": "track_count", "ptd": "ptd"}
"""Each tags with one observable."""
CLASS_NAMES = ("gluon", "quark")
"""By their label."""
QUARK_OR_GLUON = Classes(
    name="parton", prefixed=False, label="y", names=CLASS_NAMES, score="score", metrics=("auc",)
)
FLOOR = "simulation"
MIN_JUDGED_JETS = 10


class Collisions(Settings):
    energy_gev: Annotated[float, Field(ge=500, le=100_000)]
    min_pt_hat_gev: Annotated[float, Field(ge=10)]
    max_pt_hat_gev: PositiveFloat
    jet_radius: Annotated[float, Field(gt=0, le=1)]
    min_jet_pt_gev: PositiveFloat
    max_jet_eta: Annotated[float, Field(gt=0, le=2.5)]
    match_radius: PositiveFloat
    pileup: Annotated[float, Field(ge=0, le=200)]
    pileup_library: PositiveInt

    @model_validator(mode="after")
    def _pt_hat_is_a_range(self) -> Self:
        if not self.min_pt_hat_gev < self.max_pt_hat_gev < self.energy_gev / 2:
            raise ValueError(
                "max_pt_hat_gev must lie between min_pt_hat_gev and half of energy_gev"
            )
        return self


class Response(Settings):
    field_tesla: Annotated[float, Field(ge=0, le=10)]
    track_threshold_gev: NonNegativeFloat
    track_efficiency: Share
    track_constant: Share
    track_slope_per_gev: Share
    ecal_stochastic: NonNegativeFloat
    ecal_constant: Share
    ecal_threshold_gev: NonNegativeFloat
    hcal_stochastic: NonNegativeFloat
    hcal_constant: Share
    hcal_threshold_gev: NonNegativeFloat


class Network(Training):
    train_events: PositiveInt | None = None

    @property
    def subset(self) -> list[tuple[str | None, int]]:
        if not self.train_events:
            return []
        return [("train", self.train_events), ("validation", self.validation_events)]


class FixedGraphSage(Network):
    architecture: Literal["graphsage"]
    nodes: Annotated[int, Field(ge=2, le=2000)]
    k: PositiveInt
    widths: Widths
    head_width: PositiveInt
    dropout: Dropout
    standardise: bool


class GraphSage(FixedGraphSage, Searchable):
    pass


class Hitnet(HitNetwork, Network, Searchable):
    pass


class Vae(Network):
    predicts, reads_images = False, True
    architecture: Literal["vae"]
    widths: Annotated[Widths, Field(max_length=7)]
    latent: PositiveInt
    gain: PositiveFloat
    hit_weight: NonNegativeFloat
    kl_weight: NonNegativeFloat


class Transport(Training):
    """The map from noise to the latent space, as the config gives it: inside its autoencoder."""

    architecture: Literal["latent_generator"] = "latent_generator"
    noise: PositiveInt
    widths: Widths


class Sliced(Network):
    predicts = False
    latent: PositiveInt
    directions: PositiveInt
    swd_weight: NonNegativeFloat
    generator: Transport | None


class Swd(Sliced):
    reads_images = True
    architecture: Literal["swd"]
    widths: Annotated[Widths, Field(max_length=6)]
    start_empty: bool
    gain: PositiveFloat = 1.0


class MnistSwd(Sliced):
    architecture: Literal["mnist_swd"]
    widths: Annotated[Widths, Field(max_length=2)]


class LatentGenerator(Transport):
    """The same map as its model file gives it: around its frozen autoencoder."""

    autoencoder: Annotated[Swd | MnistSwd, Field(discriminator="architecture")]


class Cascade(Training):
    """The part of `sparse_swd` that places an outline's hits."""

    architecture: Literal["cascade"] = "cascade"
    width: PositiveInt
    turns: PositiveInt
    mixed_precision: bool = False


class SparseSwd(Network):
    predicts = False
    architecture: Literal["sparse_swd"]
    widths: Widths
    directions: PositiveInt
    zone_width: PositiveInt
    cascade: Cascade
    mixed_precision: bool = False


class Mnist(Settings):
    files: Patterns
    digits: Annotated[list[Annotated[int, Field(ge=0, le=9)]], Field(min_length=1)]


class Judge(Settings):
    events: Annotated[int, Field(ge=MIN_JUDGED_JETS)]
    trees: PositiveInt
    hit_classifier: FixedGraphSage


Model = Annotated[
    GraphSage | Hitnet | Vae | Swd | MnistSwd | SparseSwd,
    Field(discriminator="architecture"),
]
FREE_NAMES = names_other_than("test", "mnist", FLOOR, *BASELINES)


class Jets(StudySettings):
    events: Annotated[int, Field(ge=100)]
    collisions: Collisions
    response: Response
    external: Annotated[Samples, FREE_NAMES]
    layout: Annotated[Layout, mapping_only(*HIT_BRANCHES, *JET_BRANCHES)]
    unit_gev: PositiveFloat | None
    mnist: Mnist
    judge: Judge
    models: Annotated[dict[str, Model], FREE_NAMES]
