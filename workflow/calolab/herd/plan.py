"""The study's jobs, and what feeds each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from calolab.config import Config
from calolab.herd import needs
from calolab.herd.modules import WITH_TREES, scoring_module
from calolab.herd.settings import (
    BANDS,
    BASELINE,
    Band,
    Classifier,
    Combined,
    FileLayout,
    Hitnet,
    Model,
    Transformer,
    Xgboost,
)
from calolab.pipeline.common import check_overlap, fetch_geant4, model_module, plan_cost_figure
from calolab.pipeline.plan import Job, Plan, StudyResults, UserFile, shards
from calolab.pipeline.published import published
from calolab.report.contenders import Contender, Error
from calolab.training.search_plan import left_to_search, train_with_search

STUDY, CODE = "herd", "calolab.herd"
NUMBA_CODE = f"{CODE}.shower"  # loaded first, so that its import counts as start-up
OUTPUTS = {
    "simulate": "events.root",
    "convert": "events.arrow",
    "subset": "events.arrow",
    "census": "counts.json",
    "features": "features.arrow",
    "train": "model.safetensors",
    "baseline": "predictions.parquet",
    "predict": "predictions.parquet",
    "evaluate": "metrics.csv",
    "describe": "section",
    "check_cuts": "section",
    "present": "section",
}
Splits = Sequence[str | None]
HELD_OUT: Splits = ("validation", "test")


class Trained(NamedTuple):
    name: str
    bands: list[Band]
    model: Job
    journal: Job | None


def megabytes_of(source: Job | UserFile) -> float:
    return source.needs.disk_mb if isinstance(source, Job) else source.path.stat().st_size / 1e6


def in_order(models: Mapping[str, Model]) -> list[str]:
    """For tables and legends: the paper's models, then ours."""
    kinds = [Xgboost, Transformer, Hitnet, Combined]
    return sorted(models, key=lambda name: (kinds.index(type(models[name])), name))


@dataclass(frozen=True)
class Planner:
    plan: Plan
    config: Config

    def add(self, step: str, label: str, call: str, **arguments: Any) -> Job:
        return self.plan.add(f"{STUDY}/{step}", label, f"{CODE}.{call}", OUTPUTS[step], **arguments)

    def simulate(self, band: Band, events: int, plain: bool = False) -> list[Job]:
        study = self.config.herd
        settings = study.simulation.model_copy(update={"geant4_commands": []} if plain else {})
        return [
            self.add(
                "simulate",
                f"{'plain_' * plain}{band}_{first}",
                "simulate:simulate",
                needs=needs.simulation(band, count, plain),
                after=[fetch_geant4(self.plan)],
                settings=settings,
                seed=self.config.seed,
                band=band,
                first=first,
                count=count,
            )
            for first, count in shards(events, getattr(study.shard_events, band))
        ]

    def convert(self, source: Job | UserFile, band: Band | None = None) -> Job:
        return self.add(
            "convert",
            source.label if isinstance(source, Job) else f"file_{band or 'external'}",
            "convert:convert",
            needs=needs.streaming(megabytes_of(source)),
            source=source,
            layout=FileLayout() if isinstance(source, Job) else self.config.herd.layout,
            splits=self.config.herd.splits,
            seed=self.config.seed,
            band=band,
        )

    def event_tables(self, files: list[UserFile]) -> dict[Band, list[Job]]:
        study = self.config.herd
        if files:  # both bands, so that the report also counts the events of one left out
            return {band: [self.convert(file, band) for file in files] for band in BANDS}
        return {
            band: [
                self.convert(shard) for shard in self.simulate(band, getattr(study.events, band))
            ]
            for band in study.bands
        }

    def features(self, tables: list[Job]) -> list[Job]:
        call, settings = "features:write_features", self.config.herd.features
        return [
            self.add(
                "features",
                t.label,
                call,
                needs=t.needs,
                loads=[NUMBA_CODE],
                table=t,
                settings=settings,
            )
            for t in tables
        ]

    def events_in(self, band: Band, tables: list[Job]) -> int:
        """For resources alone. Users' files are taken to hold nothing but this band."""
        files = [file for table in tables for file in table.user_files]
        from_files = sum(map(megabytes_of, files)) * 1000 / needs.KB_AN_EVENT[band]
        return int(from_files) or getattr(self.config.herd.events, band)

    def train(self, name: str, tables: dict[Band, list[Job]], census: Job) -> list[Trained]:
        """One model for each of its bands, or one for them all."""
        model = self.config.herd.models[name]
        bands = [band for band in model.bands if band in tables]
        groups = [bands] if model.spans_bands and bands else [[band] for band in bands]
        return [self._train_in(name, group, tables, census) for group in groups]

    def _train_in(
        self, name: str, bands: list[Band], every: dict[Band, list[Job]], census: Job
    ) -> Trained:
        study, seed = self.config.herd, self.config.seed
        model, tables = study.models[name], [table for band in bands for table in every[band]]
        label = name if model.spans_bands else f"{name}_{bands[0]}"
        if model.events:
            drawn = {"tables": tables, "events": model.events, "seed": seed}
            tables = [
                self.add("subset", "_".join([*bands, "subset"]), "convert:draw_subset", **drawn)
            ]
        events = model.events or sum(self.events_in(band, every[band]) for band in bands)
        inputs: dict[str, Any] = {
            "needs": needs.training(model, events),
            "after": [census],
            "settings": model.model_dump(mode="json", exclude=set(Classifier.model_fields)),
            "tables": tables,
            "seed": seed,
            "device": self.config.device,
        }
        if isinstance(model, Combined):
            (network,) = self.train(model.network, every, census)
            inputs |= {"network": network.model, "features": study.features}
            joined = self.add("train", label, "models.combined:train", **inputs)
            return Trained(name, bands, joined, None)

        module = model_module(STUDY, model.architecture)
        if isinstance(model, Xgboost):
            inputs |= {"tables": self.features(tables), "features": study.features}
        else:
            inputs |= {"study": STUDY, "loads": [module]}
            module = "calolab.training.search_network"
        set_by_user = self.plan.overrides.get(STUDY, {}).get("models", {}).get(name, {})
        search = left_to_search(model.search, set_by_user)
        return Trained(
            name, bands, *train_with_search(self.plan, STUDY, label, module, search, **inputs)
        )

    def predict(self, model: Model, trained: Job, tables: list[Job], splits: Splits) -> Job:
        study = self.config.herd
        share = study.splits.validation + study.splits.test
        held_out = int(share * sum(self.events_in(band, tables) for band in BANDS))
        loads = [scoring_module(model.architecture), model_module(STUDY, model.architecture)]
        return self.add(
            "predict",
            trained.label,
            "scoring:predict",
            needs=needs.prediction(model, held_out),
            loads=loads + [NUMBA_CODE] * (model.architecture in WITH_TREES),
            model=trained,
            tables=tables,
            splits=splits,
            device=self.config.device,
        )

    def predict_baseline(
        self, band: Band, training: list[Job], tables: list[Job], splits: Splits, census: Job
    ) -> list[Job]:
        label, call = f"{BASELINE}_{band}", "baseline:predict"
        inputs = {"training": self.features(training), "tables": self.features(tables)}
        return [self.add("baseline", label, call, after=[census], splits=splits, **inputs)]

    def cost_figure(self, metrics: Job, trained: list[Trained], held_out: list[Job]) -> Job:
        study = self.config.herd
        contenders = [Contender(band, BASELINE, [], None) for band in study.bands]
        for name, bands, model, _ in trained:
            # Its features, or the network that it joins, are part of what a model costs.
            own = [job for job in model.after if job.step.endswith(("/features", "/train"))]
            applied = self.predict(study.models[name], model, held_out, HELD_OUT)
            contenders += [Contender(band, name, [*own, model], applied) for band in bands]
        errors = [Error(b, "accuracy_pct", 100, f"errors in the {b} band (%)") for b in study.bands]
        return plan_cost_figure(self.plan, STUDY, metrics, errors, contenders)

    def check_cuts(self) -> list[Job]:
        study = self.config.herd
        shards_by_band = [
            (band, self.simulate(band, events, plain=True), self.simulate(band, events))
            for band in study.bands
            if (events := getattr(study.cut_check_events, band))
        ]
        if study.files or not study.simulation.geant4_commands or not shards_by_band:
            return []
        inputs = {"shards": shards_by_band, "settings": study.simulation, "seed": self.config.seed}
        return [self.add("check_cuts", "all", "cut_check:check_cuts", **inputs)]


def plan_study(plan: Plan, config: Config) -> StudyResults:
    study, jobs = config.herd, Planner(plan, config)
    own = plan.user_files(f"{STUDY}.files", study.files)
    tables = jobs.event_tables(own)
    external = {
        name: [jobs.convert(file) for file in files]
        for name, files in plan.external_files(f"{STUDY}.external", study.external, own).items()
    }
    used = {band: tables[band] for band in study.bands}
    census = jobs.add("census", "bands", "census:census", tables=used)
    trained = [each for name in in_order(study.models) for each in jobs.train(name, used, census)]

    # Each band's models also score the other band's events: a proton's deposit may belong there.
    held_out = [part for parts in used.values() for part in parts]
    predictions = []
    for sample, parts in [(None, held_out), *external.items()]:
        splits: Splits = HELD_OUT if sample is None else [None]
        for band in used:
            scores = jobs.predict_baseline(band, used[band], parts, splits, census)
            predictions.append((sample, BASELINE, band, scores))
        for name, bands, model, _ in trained:
            scores = [jobs.predict(study.models[name], model, parts, splits)]
            predictions += [(sample, name, band, scores) for band in bands]

    unseen = check_overlap(plan, STUDY, held_out, [t for parts in external.values() for t in parts])
    metrics = jobs.add(
        "evaluate", "all", "evaluate:evaluate", after=unseen, predictions=predictions
    )
    events = jobs.add(
        "describe",
        "events",
        "describe:describe",
        tables=list(tables.items()),
        external=external,
        bands=study.bands,
        simulated=not own,
    )
    results = jobs.add(
        "present",
        "results",
        "present:present",
        metrics=metrics,
        predictions=predictions,
        trained=trained,
        spectra=study.spectra,
        published=published(STUDY),
    )
    costs = jobs.cost_figure(metrics, trained, held_out)
    models = {each.model.label: each.model for each in trained}
    return StudyResults([metrics], [events, *jobs.check_cuts(), results, costs], models)
