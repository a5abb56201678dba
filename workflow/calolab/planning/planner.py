"""simulate → convert → features → search, train → predict → evaluate → report, for any study."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from calolab.errors import CalolabError
from calolab.models.settings import Blend, HitNetwork, Trees
from calolab.names import model_module
from calolab.pipeline.plan import Job, Needs, Plan, UserFile, shards
from calolab.planning import needs
from calolab.planning.published import study_claims
from calolab.planning.searches import left_to_search, train_with_search
from calolab.planning.study import Simulated, Study
from calolab.report.sections.contenders import Contender
from calolab.settings import Device

OUTPUTS = {
    "simulate": "events.root",
    **dict.fromkeys(["convert", "subset", "generate"], "events.arrow"),
    **dict.fromkeys(["count", "overlap"], "counts.json"),
    "images": "images.arrow",
    "contact_sheet": "contact_sheet.png",
    "features": "features.arrow",
    "weights": "weights.safetensors",
    **dict.fromkeys(["baseline", "predict", "judge"], "predictions.parquet"),
    "gradcam": "maps.npz",
    **dict.fromkeys(["reconstruct", "gather"], "results"),
    "evaluate": "metrics.csv",
    "claims": "claims.json",
    **dict.fromkeys(["describe", "present"], "section"),
}
"""Each step's output, as in its rule. Searches and trainings have theirs in searches.py."""


class Trained(NamedTuple):
    name: str
    label: str
    model: Job
    journal: Job | None
    samples: list[str]


class Planner:
    """Plans one study. What it has planned so far is there for the study's own jobs to use."""

    def __init__(self, plan: Plan, study: Study, device: Device) -> None:
        self.plan, self.study, self.settings, self.device = plan, study, study.settings, device
        self.events: dict[Job, float] = {}  # in each table, for estimates alone
        self.tables: dict[str, list[Job]] = {}
        self.trained: list[Trained] = []
        self.predictions: list[tuple[str | None, str, Job, list[str]]] = []
        self.contenders: list[Contender] = []
        self._trainings: dict[str, tuple[Job, Job | None]] = {}

    def add(self, step: str, label: str, call: str, **arguments: Any) -> Job:
        step, output = f"{self.study.name}/{step}", OUTPUTS[step]
        return self.plan.add(step, label, self.study.code(call).name, output, **arguments)

    def events_in(self, tables: Sequence[Job]) -> float:
        return sum(self.events.get(table, 0) for table in tables)

    def tables_of(self, samples: Sequence[str]) -> list[Job]:
        return [table for sample in samples for table in self.tables[sample]]

    def simulate(self, sample: Simulated) -> list[Job]:
        fetch = ("geant4/fetch", "data", "calolab.simulation.installation:fetch", "datasets.json")
        jobs = []
        for first, count in shards(sample.events, sample.shard_events):
            job = self.add(
                "simulate",
                f"{sample.label}_{first}",
                self.study.simulate,
                needs=needs.per_event(count, sample.milliseconds, sample.root_kb, memory_kb=10),
                after=[self.plan.add(*fetch)] if self.study.uses_geant4 else [],
                seed=self.study.seed,
                first=first,
                count=count,
                **sample.arguments,
            )
            self.events[job] = count
            jobs.append(job)
        return jobs

    def _convert(self, label: str, source: Job | UserFile, reading: Mapping[str, Any]) -> Job:
        megabytes = source.needs.disk_mb if isinstance(source, Job) else source.megabytes
        job = self.add(
            "convert",
            label,
            "calolab.events.reader:convert",
            needs=needs.streaming(megabytes),
            source=source,
            reader=self.study.code(self.study.reader),
            reading=reading,
            splits=self.settings.splits,
            seed=self.study.seed,
        )
        event_kb = min((sample.root_kb for sample in self.study.simulated()), default=1)
        self.events[job] = self.events.get(source, 1000 * megabytes / event_kb)  # type: ignore[arg-type]
        return job

    def _plan_tables(self) -> None:
        study, key = self.study, self.study.name
        own = self.plan.user_files(f"{key}.files", self.settings.files)
        for name in study.file_samples() if own else ():
            self.tables[name] = [self._convert(f"file_{name}", f, study.reading(name)) for f in own]
        for sample in () if own else study.simulated():
            self.tables[sample.sample] = [
                self._convert(s.label, s, study.own_layout) for s in self.simulate(sample)
            ]
        self.external = {k: v for k, v in self.tables.items() if k not in study.file_samples()}
        given = self.plan.external_files(f"{key}.external", self.settings.external, own)
        for name, files in given.items():
            self.external[name] = [self._convert("file", f, study.reading(None)) for f in files]
        self.tables |= self.external
        self.training = self.tables_of(study.training_samples())
        self.checks = [
            self.add(
                "count",
                sample,
                "calolab.targets.event_counts:refuse_unlearnable",
                tables=self.tables[sample],
                targets=study.targets,
                sample="the sample" + f" {sample}" * (sample != "test"),
                advice=study.advice(sample),
            )
            for sample in study.training_samples()
        ]

    def _overlap(self) -> list[Job]:
        """Stops the run if users' files share events, where there is anything to compare."""
        own, others = (
            [(job.user_files[0].path.name, job) for job in jobs if job.user_files]
            for jobs in (self.training, self.tables_of(list(self.external)))
        )
        if not own or len(own + others) < 2:
            return []
        size = sum(job.user_files[0].megabytes for _, job in own + others)
        compared: dict[str, Any] = {"training": own, "external": others, **self.study.same_hits}
        call = "calolab.events.overlap:refuse_overlap"
        return [self.add("overlap", "files", call, needs=needs.streaming(size / 20), **compared)]

    def images(self, tables: Sequence[Job]) -> list[Job]:
        assert self.study.sparse_images, "a study with image networks names its `sparse_images`"
        call, code = "calolab.events.images:write_images", self.study.code(self.study.sparse_images)
        return [
            self.add("images", t.label, call, needs=t.needs, table=t, function=code) for t in tables
        ]

    def contact_sheet(self) -> Job:
        study, call = self.study, "calolab.plotting.contact_sheet:draw"
        drawn: dict[str, Any] = {
            "dense": study.code(study.dense_images),
            "caption": study.image_caption,
        }
        return self.add(
            "contact_sheet", "first", call, shard=self.images(self.training)[0], **drawn
        )

    def features(self, tables: Sequence[Job]) -> list[Job]:
        assert self.study.features, "a study with trees names its `features`"
        call, function = "calolab.events.features:write_features", self.study.features
        shared = {"function": self.study.code(function), "options": self.study.feature_options()}
        return [
            self.add("features", t.label, call, needs=t.needs, table=t, **shared) for t in tables
        ]

    def train(
        self,
        name: str,
        label: str,
        model: Any = None,
        tables: Sequence[Job] = (),
        seed_offset: int = 0,
        **more: Any,
    ) -> Trained:
        """By default, the configured model on its own samples. `more` goes to its jobs."""
        study, entry = self.study, self.settings.models[name]
        samples = study.copies(name).get(label, study.training_samples())
        model, tables = model or entry, tables or self.tables_of(samples)
        events = sum(count for _, count in entry.subset) or self.events_in(tables)
        if entry.reads_images:
            tables = self.images(tables)
        if entry.subset:
            drawn = {"tables": tables, "counts": entry.subset, "seed": study.seed}
            tables = [self.add("subset", "part", "calolab.events.subset:write_subset", **drawn)]
        module, loads = "calolab.training.jobs", [model_module(study.name, model.architecture)]
        if isinstance(model, Blend):
            if not isinstance(self.settings.models.get(model.network), HitNetwork):
                key = f"{study.name}.models.{name}"
                raise CalolabError(
                    f"config: {key}.network is {model.network}, which is no hitnet among the "
                    f"models; name one, or set {key}=null"
                )
            network = self.train(model.network, model.network).model
            module, more = "calolab.models.blend", more | {"network": network}
            loads += models_of(network)
        elif isinstance(model, Trees):
            module, tables = "calolab.models.trees", self.features(tables)
        if isinstance(model, Trees):
            more["options"] = study.feature_options()
        if "start" in more:
            loads += models_of(more["start"][0])

        set_by_user = self.plan.overrides.get(study.name, {}).get("models", {}).get(name, {})
        search = left_to_search(getattr(model, "search", None), set_by_user)
        settings = model.model_dump(mode="json", exclude=model.planning_keys)
        # Two entries may differ in their names alone, as some do in `paper`.
        if (identity := repr((settings, search, seed_offset, tables, more))) not in self._trainings:
            self._trainings[identity] = train_with_search(
                self.plan,
                study.name,
                label,
                module,
                search,
                needs=needs.training(model, events),
                loads=loads,
                after=self.checks,
                study=study.name,
                settings=settings,
                tables=tables,
                seed=study.seed + seed_offset,
                device=self.device,
                **more,
            )
        return Trained(name, label, *self._trainings[identity], samples)

    def _plan_predictions(self, sample: str | None, tables: list[Job]) -> None:
        study, events = self.study, self.events_in(tables)
        inputs = {"tables": tables, "splits": study.held_out if sample is None else [None]}
        jobs: list[tuple[str, Job, list[str], list[Job]]] = []
        for name, baseline in study.baselines().items():
            for label, samples in study.copies(name).items():
                known = self.tables_of(samples) if baseline.learns_from else []
                job = self.add(
                    "baseline",
                    f"{label}_{sample or 'test'}",
                    "calolab.apply.predictor:predict_baseline",
                    needs=needs.per_event(events, 0.1, 0.02),
                    after=self.checks if known else [],
                    function=study.code(baseline.code),
                    options=baseline.options,
                    training=self.features(known) if baseline.learns_from == "features" else known,
                    **inputs,
                )
                jobs.append((name, job, samples, []))
        held_out = sum(getattr(self.settings.splits, split) for split in study.held_out)
        for name, _, model, _, samples in self.trained:
            entry = self.settings.models[name]
            if entry.predicts and (sample is None or not study.is_ablation(name)):
                job = self.add(
                    "predict",
                    f"{model.label}_{sample or 'test'}",
                    "calolab.apply.predictor:predict",
                    needs=needs.prediction(entry, events * (held_out if sample is None else 1)),
                    loads=models_of(model),
                    model=model,
                    device=self.device,
                    **inputs,
                )
                jobs.append((name, job, samples, with_earlier_stages(model)))
        for name, job, samples, training in jobs:
            self.predictions.append((sample, name, job, samples))
            if sample is None and name != "constant":
                minor = bool(training) and study.is_ablation(name)
                self.contenders += [Contender(s, name, training, job, minor=minor) for s in samples]

    def describe(self, call: str, **arguments: Any) -> Job:
        """A section whose function also takes `tables`: each sample's name and files."""
        tables = list(self.tables.items())
        return self.add(
            "describe", "events", call, needs=self.summarising, tables=tables, **arguments
        )

    def present(self, label: str, call: str, **arguments: Any) -> Job:
        """A section whose function also takes `evaluation` and `metrics`."""
        results = {"evaluation": self.evaluation, "metrics": self.metrics}
        return self.add("present", label, call, needs=self.summarising, **results, **arguments)

    def plan_study(self) -> None:
        study = self.study
        self._plan_tables()
        for name in study.model_names():
            copies = (study.train(self, name, label) for label in study.copies(name))
            self.trained += filter(None, copies)
        for sample, tables in [(None, self.training), *self.external.items()]:
            self._plan_predictions(sample, tables)
        self.evaluation = {
            "study": study.name,
            "targets": study.targets,
            "predictions": self.predictions,
            "others": study.own_jobs(self),
        }
        events = self.events_in(self.tables_of(list(self.tables)))
        self.summarising: Needs = needs.per_event(events, 0.1, memory_kb=1)
        inputs: dict[str, Any] = {"kind": study.code(study.evaluation), "needs": self.summarising}
        inputs["evaluation"] = self.evaluation
        call = "calolab.targets.evaluation:evaluate"
        self.metrics = self.add("evaluate", "all", call, after=self._overlap(), **inputs)
        inputs |= {"claims": study_claims(study.name), "metrics": self.metrics}
        self.verdicts = self.add("claims", "all", "calolab.report.verdicts:judge_claims", **inputs)
        self.sections = study.sections(self)
        costs = {"study": study.name, "errors": study.errors(), "contenders": self.contenders}
        call = "calolab.report.sections.costs:present"
        self.sections.append(self.add("present", "costs", call, metrics=self.metrics, **costs))

    @property
    def results(self) -> list[Job]:
        return [self.metrics, self.verdicts, *self.sections, *(t.model for t in self.trained)]


def models_of(job: Job) -> list[str]:
    """The modules that reading a job's model file imports by name."""
    return [
        module for module in job.order["modules"] if ".studies." in module and ".models." in module
    ]


def with_earlier_stages(model: Job) -> list[Job]:
    """Its features, or a model that it builds on, are part of what a model costs."""
    return [*(job for job in model.after if job.step.endswith(("/features", "/train"))), model]
