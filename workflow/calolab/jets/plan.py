"""The study's jobs, and what feeds each."""

from dataclasses import dataclass, field
from typing import Any

from calolab.config import Config
from calolab.jets.settings import (
    BASELINES,
    FLOOR,
    HIT_BRANCHES,
    GraphSage,
    Hitnet,
    LatentGenerator,
    MnistSwd,
    Network,
    Sliced,
    SparseSwd,
    Transport,
)
from calolab.pipeline.common import (
    apply_network,
    check_overlap,
    model_module,
    plan_cost_figure,
    train_network,
    training_needs,
)
from calolab.pipeline.plan import Job, Needs, Plan, StudyResults, UserFile, shards
from calolab.pipeline.published import published
from calolab.report.contenders import Contender, Error
from calolab.settings import Layout
from calolab.training.search_plan import left_to_search, train_with_search

STUDY, CODE = "jets", "calolab.jets"
MEASURED = "measured on an AMD EPYC core"
ERRORS = (
    Error("test", "auc", 1, "taggers: 1 − AUC"),
    Error("test", "classifier_auc", 0.5, "generators: classifier AUC − 0.5"),
)


@dataclass
class Planner:
    plan: Plan
    config: Config
    models: dict[str, Job] = field(default_factory=dict)
    """What a user would load: a generator's file also holds its autoencoder or cascade."""
    autoencoders: dict[str, Job] = field(default_factory=dict)
    cascades: dict[str, Job] = field(default_factory=dict)
    journals: dict[str, Job] = field(default_factory=dict)
    generated: dict[str, Job] = field(default_factory=dict)

    def add(self, step: str, label: str, call: str, output: str, **arguments: Any) -> Job:
        return self.plan.add(f"{STUDY}/{step}", label, f"{CODE}.{call}", output, **arguments)

    def convert(self, label: str, call: str, **arguments: Any) -> Job:
        seeded = {"splits": self.config.jets.splits, "seed": self.config.seed}
        return self.add("convert", label, call, "events.arrow", **seeded, **arguments)

    def simulated(self, first: int, count: int) -> Job:
        study = self.config.jets
        shard = self.add(
            "simulate",
            f"jets_{first}",
            "simulate:simulate",
            "events.root",
            needs=Needs(
                minutes=0.1 + count * 0.009 / 60,
                disk_mb=count * 0.0026,
                basis=f"9 ms and 2.6 kB a jet, {MEASURED}",
            ),
            settings=study.collisions,
            response=study.response,
            seed=self.config.seed,
            first=first,
            count=count,
        )
        reading = {"layout": Layout(), "unit_gev": 1.0, "response": None, "need_labels": True}
        needs = Needs(disk_mb=count * 0.011, basis="11 kB a jet")
        return self.convert(shard.label, "convert:convert", source=shard, needs=needs, **reading)

    def given(self, file: UserFile, need_labels: bool) -> Job:
        study = self.config.jets
        return self.convert(
            "file",
            "convert:convert",
            needs=Needs(
                minutes=1 + file.path.stat().st_size / 5e7,
                basis=f"at most a minute for 50 MB of jets, {MEASURED}",
            ),
            source=file,
            layout=study.layout,
            unit_gev=study.unit_gev,
            response=study.response,
            need_labels=need_labels,
        )

    def event_tables(self) -> dict[str, list[Job]]:
        """The table of each sample. That of `test` also holds the training and validation jets."""
        study = self.config.jets
        own = self.plan.user_files(f"{STUDY}.files", study.files)
        external = self.plan.external_files(f"{STUDY}.external", study.external, own)
        main = [self.given(file, need_labels=True) for file in own]
        main = main or [self.simulated(*span) for span in shards(study.events, study.shard_events)]
        return {"test": main} | {
            name: [self.given(file, need_labels=False) for file in files]
            for name, files in external.items()
        }

    def digits(self) -> list[Job]:
        mnist = self.config.jets.mnist
        files = self.plan.user_files(f"{STUDY}.mnist.files", mnist.files)
        return [self.convert("mnist", "mnist:convert", sources=files, digits=sorted(mnist.digits))]

    def train(self, name: str, settings: Network, tables: list[Job]) -> Job:
        seed = self.config.seed
        if settings.train_events:
            counts = settings.model_dump(include={"train_events", "validation_events"})
            call = "subset:select"
            tables = [
                self.add("select", "part", call, "events.arrow", tables=tables, seed=seed, **counts)
            ]
        if isinstance(settings, Hitnet | GraphSage):
            job = self.train_tagger(name, settings, tables)
        elif isinstance(settings, SparseSwd):
            job = self.train_sparse(name, settings, tables)
        else:
            job = self.train_as_published(name, settings, tables)
        self.models[name] = job
        return job

    def train_tagger(self, name: str, settings: Hitnet | GraphSage, tables: list[Job]) -> Job:
        set_by_user = self.plan.overrides.get(STUDY, {}).get("models", {}).get(name, {})
        job, journal = train_with_search(
            self.plan,
            STUDY,
            name,
            "calolab.training.search_network",
            left_to_search(settings.search, set_by_user),
            needs=training_needs(settings),
            loads=[model_module(STUDY, settings.architecture)],
            study=STUDY,
            settings=settings.model_dump(mode="json", exclude={"search"}),
            tables=tables,
            seed=self.config.seed,
            device=self.config.device,
        )
        if journal:
            self.journals[name] = journal
        return job

    def train_sparse(self, name: str, settings: SparseSwd, tables: list[Job]) -> Job:
        seed, device, label = self.config.seed, self.config.device, f"{name}_cascade"
        cascade = train_network(self.plan, STUDY, label, settings.cascade, tables, seed, device)
        self.cascades[name] = cascade
        inputs = {"cascade": cascade, "tables": tables, "seed": seed, "device": device}
        return self.add(
            "train",
            name,
            "outlines:train",
            "model.safetensors",
            needs=training_needs(settings),
            loads=[model_module(STUDY, settings.architecture)],
            settings=settings,
            **inputs,
        )

    def train_as_published(self, name: str, settings: Network, tables: list[Job]) -> Job:
        seed, device, transport = self.config.seed, self.config.device, None
        if isinstance(settings, Sliced):
            # So that a change to the generator leaves its autoencoder alone.
            transport, settings = (
                settings.generator,
                settings.model_copy(update={"generator": None}),
            )
        job = train_network(self.plan, STUDY, name, settings, tables, seed, device)
        self.autoencoders[name] = job
        if transport is not None:
            job = self.train_generator(name, transport, settings, tables)
        return job

    def train_generator(self, name: str, own: Transport, frozen: Network, tables: list[Job]) -> Job:
        settings = LatentGenerator.model_validate(dict(own) | {"autoencoder": frozen})
        return self.add(
            "train",
            f"{name}_generator",
            "transport:train",
            "model.safetensors",
            needs=training_needs(settings),
            loads=[model_module(STUDY, part.architecture) for part in (settings, frozen)],
            settings=settings,
            autoencoder=self.autoencoders[name],
            tables=tables,
            seed=self.config.seed,
            device=self.config.device,
        )

    def apply(self, step: str, name: str, call: str, output: str, **arguments: Any) -> Job:
        model, seeded = self.models[name], {"seed": self.config.seed, "device": self.config.device}
        minutes = 0.2 + (self.autoencoders | self.cascades)[name].needs.minutes / 2
        needs = Needs(memory_mb=8000, minutes=minutes, gpus=1, basis="at most half the training")
        arguments |= seeded | {"needs": needs, "loads": model.order["modules"]}
        return self.add(step, name, call, output, model=model, **arguments)

    def tag(self, sample: str, tables: dict[str, list[Job]], taggers: list[str]) -> dict[str, Job]:
        split, jobs = "test" if sample == "test" else None, {}
        for name, observable in BASELINES.items():
            jobs[name] = self.add(
                "baseline",
                f"{name}_{sample}",
                "baselines:predict",
                "predictions.parquet",
                observable=observable,
                training=tables["test"],
                tables=tables[sample],
                split=split,
            )
        for name in taggers:
            model, device = self.models[name], self.config.device
            label = f"{name}_{sample}"
            jobs[name] = apply_network(self.plan, label, model, tables[sample], split, device)
        return jobs

    def judge(self, name: str, tables: list[Job]) -> Job:
        settings, sample = self.config.jets.judge, None
        if name != FLOOR:
            call = "generate:generate"
            sample = self.apply("generate", name, call, "events.arrow", count=settings.events)
            self.generated[name] = sample
        return self.add(
            "judge",
            name,
            "judge:judge",
            "predictions.parquet",
            needs=training_needs(settings.hit_classifier),
            loads=[model_module(STUDY, settings.hit_classifier.architecture)],
            sample=sample,
            tables=tables,
            settings=settings,
            seed=self.config.seed,
            device=self.config.device,
        )

    def contenders(self, predictions: list[tuple[str, str, Job]]) -> list[Contender]:
        first_stages, events = self.autoencoders | self.cascades, self.config.jets.judge.events
        taggers = [
            Contender(sample, name, [] if name in BASELINES else [self.models[name]], job)
            for sample, name, job in predictions
            if sample == "test"
        ]
        return taggers + [
            Contender("test", name, [first_stages[name], self.models[name]], job, events)
            for name, job in self.generated.items()
        ]


def plan_study(plan: Plan, config: Config) -> StudyResults:
    study, planner = config.jets, Planner(plan, config)
    tables = planner.event_tables()
    taggers, generators, reconstructions, autoencoders = [], [], [], []
    for name, settings in sorted(study.models.items()):
        on_digits = isinstance(settings, MnistSwd)
        parts = planner.digits() if on_digits else tables["test"]
        model = planner.train(name, settings, parts)
        if isinstance(settings, GraphSage | Hitnet):
            taggers.append(name)
            continue
        if isinstance(settings, SparseSwd):
            generators.append(name)
            continue
        # The sample's name already says that a model is of digits.
        row = ("mnist", name.removeprefix("mnist_")) if on_digits else ("test", name)
        job = planner.apply("reconstruct", name, "reconstruct:reconstruct", "results", tables=parts)
        reconstructions.append((*row, job))
        generator = None if model is planner.autoencoders[name] else model
        autoencoders.append((*row, job, planner.autoencoders[name], generator))
        if generator and not on_digits:
            generators.append(name)

    predictions = [
        (sample, name, job)
        for sample in tables
        for name, job in planner.tag(sample, tables, taggers).items()
    ]
    judged = [(n, planner.judge(n, tables["test"])) for n in generators and [*generators, FLOOR]]
    external = [part for name, parts in tables.items() if name != "test" for part in parts]
    metrics = planner.add(
        "evaluate",
        "all",
        "evaluate:evaluate",
        "metrics.csv",
        # By lit pixels, since the layouts' units round energies differently.
        after=check_overlap(
            plan, STUDY, tables["test"], external, by=HIT_BRANCHES[:2], lit=HIT_BRANCHES[2:]
        ),
        predictions=predictions,
        reconstructions=reconstructions,
        judged=judged,
    )
    simulated = not study.files
    events = planner.add(
        "describe",
        "events",
        "describe:describe",
        "section",
        tables=list(tables.items()),
        simulated=simulated,
    )
    results = planner.add(
        "present",
        "results",
        "present:present",
        "section",
        metrics=metrics,
        predictions=predictions,
        taggers={name: planner.models[name] for name in taggers},
        autoencoders=autoencoders,
        judged=judged,
        sparse=[
            (name, planner.models[name], cascade, planner.generated[name])
            for name, cascade in planner.cascades.items()
        ],
        journals=planner.journals,
        tables=tables["test"],
        published=published(STUDY),
    )
    costs = plan_cost_figure(plan, STUDY, metrics, ERRORS, planner.contenders(predictions))
    return StudyResults([metrics], [events, results, costs], planner.models)
