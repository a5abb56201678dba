"""The study's jobs, and what feeds each."""

from typing import Any

from calolab.antineutron.hitnet_plan import plan_hitnet_sections
from calolab.antineutron.settings import BASELINES, Entry, Imaging, Vic
from calolab.config import Config
from calolab.errors import CalolabError
from calolab.pipeline.common import (
    apply_network,
    check_overlap,
    fetch_geant4,
    model_module,
    plan_cost_figure,
    training_needs,
)
from calolab.pipeline.plan import Job, Needs, Plan, StudyResults, UserFile, shards
from calolab.pipeline.published import published
from calolab.report.contenders import Contender, Error
from calolab.settings import Layout
from calolab.training.search_plan import left_to_search, train_with_search

STUDY, CODE = "antineutron", "calolab.antineutron"
ROOT_KB, TABLE_KB = 1.0, 0.73  # of one event
GRADCAM_EVENTS, NEAR_DEG = 24, 30
Predictions = list[tuple[str, str, Job]]
"""Sample, model and file."""


def _per_event(
    events: float, milliseconds: float, disk_kb: float = 0, memory_kb: float = 0
) -> Needs:
    return Needs(
        minutes=0.1 + events * milliseconds / 60_000,
        memory_mb=2000 + int(events * memory_kb / 1000),
        disk_mb=1 + events * disk_kb / 1000,
        basis=f"{milliseconds:g} ms and {disk_kb:g} kB an event, from an AMD EPYC core",
    )


def _events_in(tables: list[Job]) -> float:
    return sum(table.needs.disk_mb - 1 for table in tables) * 1000 / TABLE_KB


def _event_tables(plan: Plan, config: Config) -> dict[str, list[Job]]:
    """The table of each sample. That of `test` also holds the training and validation events."""
    study = config.antineutron

    def convert(label: str, source: Job | UserFile, layout: Layout, events: float) -> Job:
        return plan.add(
            f"{STUDY}/convert",
            label,
            f"{CODE}.convert:convert",
            "events.arrow",
            needs=_per_event(events, 0.25, TABLE_KB),
            source=source,
            layout=layout,
            splits=study.splits,
            seed=config.seed,
        )

    def simulated(sample: str, events: int) -> list[Job]:
        parts = []
        for first, count in shards(events, study.shard_events):
            shard = plan.add(
                f"{STUDY}/simulate",
                f"{sample}_{first}",
                f"{CODE}.simulate:simulate",
                "events.root",
                needs=_per_event(count, 38, ROOT_KB, memory_kb=10),
                after=[fetch_geant4(plan)],
                settings=study.simulation,
                seed=config.seed,
                partners=sample != "no_partners",
                first=first,
                count=count,
            )
            parts.append(convert(shard.label, shard, Layout(), count))
        return parts

    def given(files: list[UserFile]) -> list[Job]:
        return [
            convert("file", file, study.layout, file.path.stat().st_size / 1000 / ROOT_KB)
            for file in files
        ]

    own = plan.user_files(f"{STUDY}.files", study.files)
    external = plan.external_files(f"{STUDY}.external", study.external, own)
    tables = {"test": given(own) if own else simulated("decays", study.events)}
    if study.no_partners_events and not own:
        tables["no_partners"] = simulated("no_partners", study.no_partners_events)
    return tables | {name: given(files) for name, files in external.items()}


def _imagenet_weights(plan: Plan, config: Config, model: Imaging) -> Job | None:
    """None for a vHeat whose checkpoint the user has not given."""
    body, given, checkpoint = model.backbone, config.antineutron.vheat_checkpoint, None
    if not body.from_timm:
        if given is None:
            return None
        checkpoint, *others = plan.user_files(f"{STUDY}.vheat_checkpoint", [given])
        if others:
            raise CalolabError(f"config: {STUDY}.vheat_checkpoint: {given} matches several files")
    return plan.add(
        f"{STUDY}/weights",
        body.family,
        f"{CODE}.pretrained:prepare",
        "weights.safetensors",
        needs=Needs(disk_mb=150),
        backbone=body,
        image_width=model.image_width,
        checkpoint=checkpoint,
    )


def _trainings(plan: Plan, config: Config, tables: list[Job]) -> dict[str, tuple[Job, Job | None]]:
    """For each model that can be trained: its file, and its search's journal if there is one."""
    trained, alike = {}, {}
    for name, model in sorted(config.antineutron.models.items()):
        start: dict[str, Any] = {}
        if isinstance(model, Imaging) and model.backbone.pretrained:
            start["start_from"] = _imagenet_weights(plan, config, model)
            if start["start_from"] is None:
                continue
        set_by_user = plan.overrides.get(STUDY, {}).get("models", {}).get(name, {})
        search = left_to_search(model.search, set_by_user)
        settings = model.model_dump(mode="json", exclude=set(Entry.model_fields))
        # In `paper` the ablations are as long as Table III's rows, so some are the same training.
        identity = repr((settings, search, model.seed_offset))
        if identity not in alike:
            alike[identity] = train_with_search(
                plan,
                STUDY,
                name,
                "calolab.training.search_network",
                search,
                needs=training_needs(model),
                loads=[model_module(STUDY, model.architecture)],
                study=STUDY,
                settings=settings,
                tables=tables,
                seed=config.seed + model.seed_offset,
                device=config.device,
                **start,
            )
        trained[name] = alike[identity]
    return trained


def _gradcam(plan: Plan, config: Config, models: dict[str, Job], tables: list[Job]) -> Job | None:
    """One job for the rows of Tables IV and VII, or where neither is asked for, for ViC."""
    study = config.antineutron
    vics = {n: m for n, m in study.models.items() if isinstance(m, Vic) and n in models}
    shown = {"IV", "VII"}.intersection(study.tables)
    plain = {n: m for n, m in vics.items() if not m.seed_offset and not m.backbone.pretrained}
    names = [name for name, model in plain.items() if shown.intersection(model.tables)]
    if not (names := names or [name for name in vics if name == "vic"]):
        return None
    pixels = sum(vics[name].image_width ** 2 / 2 for name in names)
    return plan.add(
        f"{STUDY}/gradcam",
        "vic",
        f"{CODE}.gradcam:explain",
        "maps.npz",
        needs=Needs(
            memory_mb=2000 + 5 * max(vics[name].image_width for name in names),
            minutes=0.2 + GRADCAM_EVENTS * pixels * 3e-7,
            basis="8 s for a full-size image on an AMD EPYC core, as a guess",
        ),
        loads=[model_module(STUDY, "vic")],
        models=[(name, models[name]) for name in names],
        tables=tables,
        events=GRADCAM_EVENTS,
        near_deg=NEAR_DEG,
    )


def _predictions(
    plan: Plan, config: Config, models: dict[str, Job], tables: dict[str, list[Job]]
) -> Predictions:
    predictions = []
    for sample, parts in tables.items():
        split = "test" if sample == "test" else None
        for name in BASELINES:
            arguments: dict[str, Any] = {"training": tables["test"]} if name == "constant" else {}
            job = plan.add(
                f"{STUDY}/baseline",
                f"{name}_{sample}",
                f"{CODE}.baselines:predict_{name}",
                "predictions.parquet",
                needs=_per_event(_events_in(parts), 0.05, 0.02),
                tables=parts,
                split=split,
                **arguments,
            )
            predictions.append((sample, name, job))
        for name, model in models.items():
            if sample == "test" or config.antineutron.models[name].is_headline:
                label = f"{model.label}_{sample}"
                job = apply_network(plan, label, model, parts, split, config.device)
                predictions.append((sample, name, job))
    return predictions


def _cost_figure(
    plan: Plan, config: Config, metrics: Job, models: dict[str, Job], predictions: Predictions
) -> Job:
    ablations = {name for name, model in config.antineutron.models.items() if not model.is_headline}
    contenders = [
        Contender(
            sample, name, [models[name]] if name in models else [], job, minor=name in ablations
        )
        for sample, name, job in predictions
        if sample == "test" and name != "constant"
    ]
    errors = [Error("test", "mab_deg", 0, "mAB (°)"), Error("test", "mre_pct", 0, "mRE (%)")]
    return plan_cost_figure(plan, STUDY, metrics, errors, contenders)


def plan_study(plan: Plan, config: Config) -> StudyResults:
    study, tables = config.antineutron, _event_tables(plan, config)
    trained = _trainings(plan, config, tables["test"])
    models = {name: model for name, (model, _) in trained.items()}
    if not_run := sorted(study.models.keys() - models):
        advice = f"set {STUDY}.vheat_checkpoint to the file of vHeat's ImageNet weights"
        plan.notes.append(f"not run: {', '.join(not_run)}; {advice}")
    predictions = _predictions(plan, config, models, tables)

    external = [part for name, parts in tables.items() if name != "test" for part in parts]
    summary = _per_event(sum(map(_events_in, tables.values())), 0.1, memory_kb=1)
    metrics = plan.add(
        f"{STUDY}/evaluate",
        "all",
        f"{CODE}.evaluate:evaluate",
        "metrics.csv",
        after=check_overlap(plan, STUDY, tables["test"], external),
        needs=summary,
        predictions=predictions,
    )
    events = plan.add(
        f"{STUDY}/describe",
        "events",
        f"{CODE}.describe:describe",
        "section",
        needs=summary,
        tables=list(tables.items()),
        simulated=not study.files,
    )
    results = plan.add(
        f"{STUDY}/present",
        "results",
        f"{CODE}.present:present",
        "section",
        needs=summary,
        metrics=metrics,
        predictions=predictions,
        entries=list(study.models.items()),
        trained=trained,
        asked=sorted(study.tables),
        gradcam=_gradcam(plan, config, models, tables["test"]),
        test_table=tables["test"],
        simulated=not study.files,
        published=published(STUDY),
    )
    ours = plan_hitnet_sections(plan, study, trained, tables["test"], predictions)
    costs = _cost_figure(plan, config, metrics, models, predictions)
    return StudyResults([metrics], [events, results, *ours, costs], models)
