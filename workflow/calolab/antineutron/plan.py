"""The study's jobs, and what feeds each."""

from typing import Any

from calolab.antineutron.settings import BASELINES
from calolab.config import Config
from calolab.pipeline.common import apply_network, fetch_geant4, train_network
from calolab.pipeline.plan import Job, Needs, Plan, StudyResults, UserFile, shards
from calolab.pipeline.published import published
from calolab.settings import Layout

STUDY, CODE = "antineutron", "calolab.antineutron"


def _event_tables(plan: Plan, config: Config) -> dict[str, list[Job]]:
    """The table of each sample. That of `test` also holds the training and validation events."""
    study = config.antineutron

    def convert(label: str, source: Job | UserFile, layout: Layout) -> Job:
        return plan.add(
            f"{STUDY}/convert",
            label,
            f"{CODE}.convert:convert",
            "events.arrow",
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
                needs=Needs(
                    minutes=0.1 + count * 0.036 / 60,
                    disk_mb=count * 0.001,
                    basis="36 ms and 1 kB an event, measured on an AMD EPYC core",
                ),
                after=[fetch_geant4(plan)],
                settings=study.simulation,
                seed=config.seed,
                partners=sample != "no_partners",
                first=first,
                count=count,
            )
            parts.append(convert(shard.label, shard, Layout()))
        return parts

    def given(files: list[UserFile]) -> list[Job]:
        return [convert("file", file, study.layout) for file in files]

    own = plan.user_files(f"{STUDY}.files", study.files)
    external = plan.external_files(f"{STUDY}.external", study.external, own)
    tables = {"test": given(own) if own else simulated("decays", study.events)}
    if study.no_partners_events and not own:
        tables["no_partners"] = simulated("no_partners", study.no_partners_events)
    return tables | {name: given(files) for name, files in external.items()}


def plan_study(plan: Plan, config: Config) -> StudyResults:
    study, tables = config.antineutron, _event_tables(plan, config)
    models = {
        name: train_network(plan, STUDY, name, settings, tables["test"], config.seed, config.device)
        for name, settings in sorted(study.models.items())
    }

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
                tables=parts,
                split=split,
                **arguments,
            )
            predictions.append((sample, name, job))
        for name, model in models.items():
            job = apply_network(plan, f"{name}_{sample}", model, parts, split, config.device)
            predictions.append((sample, name, job))

    metrics = plan.add(
        f"{STUDY}/evaluate",
        "all",
        f"{CODE}.evaluate:evaluate",
        "metrics.csv",
        predictions=predictions,
    )
    events = plan.add(
        f"{STUDY}/describe",
        "events",
        f"{CODE}.describe:describe",
        "section",
        tables=list(tables.items()),
        simulated=not study.files,
    )
    results = plan.add(
        f"{STUDY}/present",
        "results",
        f"{CODE}.present:present",
        "section",
        metrics=metrics,
        predictions=predictions,
        models=models,
        test_table=tables["test"],
        simulated=not study.files,
        published=published(STUDY),
    )
    return StudyResults([metrics], [events, results], models)
