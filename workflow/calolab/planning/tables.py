"""The jobs that make a study's tables: simulate → convert → images and features."""

from collections.abc import Mapping, Sequence
from typing import Any

from calolab.errors import CalolabError
from calolab.pipeline.plan import MAX_JOBS, Job, Plan, UserFile, shards
from calolab.planning import needs
from calolab.planning.study import Simulated, Study

REPEATS = "calolab.events.repeats"
OUTPUTS = {
    "simulate": "events.root",
    **dict.fromkeys(["convert", "distinct", "subset", "generate"], "events.arrow"),
    "count": "counts.json",
    "repeats": "repeats.json",
    "ranges": "ranges.json",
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


class TablePlanner:
    def __init__(self, plan: Plan, study: Study) -> None:
        study.prepare(plan)
        self.plan, self.study, self.settings = plan, study, study.settings
        self.events: dict[Job, float] = {}  # in each table, for estimates alone
        self.tables: dict[str, list[Job]] = {}
        self.converted: dict[Job, Job] = {}  # from a table without its repeats to the whole

    def add(self, step: str, label: str, call: str, **arguments: Any) -> Job:
        step, output = f"{self.study.name}/{step}", OUTPUTS[step]
        return self.plan.add(step, label, self.study.code(call).name, output, **arguments)

    def events_in(self, tables: Sequence[Job]) -> float:
        return sum(self.events.get(table, 0) for table in tables)

    def tables_of(self, samples: Sequence[str]) -> list[Job]:
        return [table for sample in samples for table in self.tables[sample]]

    def simulate(self, sample: Simulated) -> list[Job]:
        fetch = ("geant4/fetch", "data", "calolab.simulation.installation:fetch", "datasets.json")
        if sample.events > MAX_JOBS * sample.shard_events:
            raise CalolabError(
                f"config: {self.study.name}.events: {sample.events:,} take over {MAX_JOBS:,} "
                "shards; raise shard_events"
            )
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
        if isinstance(source, UserFile):
            reading = {**reading, **self.study.reading_of(source)}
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

    def _without_repeats(self, label: str, tables: list[Job], trained_on: list[Job]) -> list[Job]:
        """Of users' files, whose events may repeat each other's, or those `trained_on`."""
        ours, others = (
            [(job.user_files[0].name if job.user_files else "the simulation", job) for job in jobs]
            for jobs in (tables, trained_on)
        )
        size = needs.per_event(self.events_in(tables + trained_on), 0.1, memory_kb=0.5)
        compared: dict[str, Any] = {"tables": ours, "trained_on": others, **self.study.same_hits}
        repeats = self.add("repeats", label, f"{REPEATS}:find_repeats", needs=size, **compared)
        distinct = []
        for index, table in enumerate(tables):
            inputs: dict[str, Any] = {"table": table, "repeats": repeats, "index": index}
            job = self.add(
                "distinct", label, f"{REPEATS}:write_distinct", needs=table.needs, **inputs
            )
            self.events[job], self.converted[job] = self.events[table], table
            distinct.append(job)
        return distinct

    def plan_tables(self) -> None:
        study, key = self.study, self.study.name
        own = self.plan.user_files(f"{key}.files", self.settings.files)
        select = {"select": self.settings.select}
        converted = [
            self._convert(f"file_{name}", file, study.reading(name) | select)
            for name in study.file_samples()
            for file in own
        ]
        distinct = iter(self._without_repeats("files", converted, []) if own else ())
        for name in study.file_samples() if own else ():
            self.tables[name] = [next(distinct) for _ in own]
        for sample in () if own else study.simulated():
            self.tables[sample.sample] = [
                self._convert(s.label, s, study.own_layout) for s in self.simulate(sample)
            ]
        self.external = {k: v for k, v in self.tables.items() if k not in study.file_samples()}
        self.training = self.tables_of(study.training_samples())
        trained_on = [self.converted.get(table, table) for table in self.training]
        given = self.plan.external_files(f"{key}.external", self.settings.external, own)
        for name, files in given.items():
            converted = [self._convert("file", f, study.reading(None) | select) for f in files]
            self.external[name] = self._without_repeats("file", converted, trained_on)
        self.tables |= self.external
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

    def training_ranges(self, samples: Sequence[str]) -> Job:
        """What a model that learns from these samples says of them in its file."""
        study, settings = self.study, self.settings
        about: dict[str, Any] = {"samples": list(samples)}
        if settings.files:
            about["reading"] = settings.model_dump(mode="json", include={*study.file_keys})
        return self.add(
            "ranges",
            "_".join(samples),
            "calolab.measures.ranges:record_ranges",
            after=self.checks,
            tables=self.tables_of(samples),
            quantities=study.quantities,
            about=about,
        )

    def subset(self, tables: Sequence[Job], counts: list[tuple[str | None, int]]) -> list[Job]:
        drawn: dict[str, Any] = {"tables": tables, "counts": counts, "seed": self.study.seed}
        job = self.add("subset", "part", "calolab.events.subset:write_subset", **drawn)
        self.events[job] = min(self.events_in(tables), sum(count for _, count in counts))
        return [job]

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
