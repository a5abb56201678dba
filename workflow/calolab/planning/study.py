"""What a study says of itself. docs/architecture.md shows how to add one."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from calolab.pipeline.plan import Code, Job, Plan, UserFile
from calolab.report.sections.contenders import Error
from calolab.targets.settings import Target

if TYPE_CHECKING:
    from calolab.planning.planner import Planner, Trained


class Simulated(NamedTuple):
    """Events to simulate. Its costs are for one event, on an AMD EPYC core."""

    sample: str
    label: str
    events: int
    shard_events: int
    arguments: Mapping[str, Any] = {}
    """For the study's `simulate`, besides `seed`, `first` and `count`."""
    milliseconds: float = 1.0
    root_kb: float = 1.0


class Baseline(NamedTuple):
    """A method that needs no training job. See `apply.predictor.predict_baseline`."""

    code: str
    learns_from: str | None = "events"  # or "features"
    options: Mapping[str, Any] = {}


class Shipped(NamedTuple):
    """A model that comes with calolab, and the words of its card."""

    model: str
    task: str
    events: str
    limits: tuple[str, ...]


class Study:
    """A study's study.py has a subclass, `Description`. It is built from its part of the config.

    Code is named as "module:name", within the study's package unless it begins with calolab.
    """

    settings: Any
    """Annotate it with the type of the study's part of the config."""
    targets: Sequence[Target] = ()
    simulate = "simulation.simulate:simulate"
    uses_geant4 = False
    reader = "inputs.reader:Reader"
    own_layout: Mapping[str, Any] = {}
    """The reader's settings for the simulated files."""
    graph_reader = "calolab.apply.onnx_graph:GraphReader"
    ranges: ClassVar[str | None] = None
    """The quantities whose ranges in its training events a model keeps."""
    notices: ClassVar[str | None] = None
    """A function that gives what else `predict` looks for in a user's events."""
    file_keys: Sequence[str] = ("layout",)
    """The settings for a user's files, which a model that learns from them keeps."""
    features: ClassVar[str | None] = None
    sparse_images = dense_images = image_caption = ""
    """Functions of events: to what an image shard holds, and to (events, 3, rows, columns)."""
    headline: Sequence[str] = ("accuracy_pct", "auc", "mab_deg", "mre_pct")
    """The metrics that a run ends by showing, of any target."""
    evaluation = "calolab.targets.evaluation:Evaluation"
    held_out: Sequence[str] = ("test",)
    """The splits of the training samples that are predicted."""
    same_hits: Mapping[str, Any] = {}
    """For `events.repeats`: a hit's `place` and `energy`, unless those are `cell` and `energy`."""
    shipped: Sequence[Shipped] = ()
    """The first is the one that `calolab predict` uses."""

    def __init__(self, settings: Any, seed: int) -> None:
        self.settings, self.seed = settings, seed
        self.name = type(self).__module__.split(".")[-2]

    def code(self, name: str) -> Code:
        return Code(name if name.startswith("calolab.") else f"calolab.studies.{self.name}.{name}")

    @property
    def quantities(self) -> Code | None:
        return self.code(self.ranges) if self.ranges else None

    @property
    def has_events(self) -> bool:
        """Whether a run of all the studies includes it."""
        return True

    def prepare(self, plan: Plan) -> None:
        """Before any job is planned: complete the settings and targets that files decide."""

    def simulated(self) -> list[Simulated]:
        """Any sample that is not a training sample is evaluated whole."""
        return [Simulated("test", self.name, self.settings.events, self.settings.shard_events)]

    def training_samples(self) -> list[str]:
        """Each is split into train, validation and test."""
        return ["test"]

    def file_samples(self) -> Sequence[str]:
        """Those among which the events of the user's `files` are shared out."""
        return self.training_samples()

    def reading(self, sample: str | None) -> dict[str, Any]:
        """The reader's settings for a user's file: one for that sample, or else for testing."""
        return {"layout": self.settings.layout}

    def reading_of(self, file: UserFile) -> dict[str, Any]:
        """Any more of them, for that file alone."""
        return {}

    def advice(self, sample: str) -> str:
        """For a training sample that lacks a class or a split."""
        return f"give it more events, or add files to {self.name}.files"

    def feature_options(self) -> dict[str, Any]:
        return {}

    def baselines(self) -> Mapping[str, Baseline]:
        constant = Baseline("calolab.models.constant:fit", options={"targets": self.targets})
        return {"constant": constant}

    def model_names(self) -> list[str]:
        """In the order of the tables."""
        return sorted(self.settings.models)

    def copies(self, name: str) -> dict[str, list[str]]:
        """Of a model or baseline: each copy's label, and the samples that it learns from."""
        return {name: self.training_samples()}

    def is_ablation(self, name: str) -> bool:
        """Such a model is applied to the held-out events alone."""
        return False

    def errors(self) -> list[Error]:
        """To draw against the models' costs."""
        return []

    def train(self, planner: Planner, name: str, label: str) -> Trained | None:
        return planner.train(name, label)

    def own_jobs(self, planner: Planner) -> dict[str, list[Any]]:
        """Once the models are planned: more outputs for the evaluation, as its `others`."""
        return {}

    def sections(self, planner: Planner) -> list[Job]:
        """Its parts of the report, once all else is planned."""
        code = "calolab.report.sections.standard"
        return [
            planner.describe(f"{code}:describe", study=self.name, targets=self.targets),
            planner.present("results", f"{code}:present", trained=planner.trained),
        ]
