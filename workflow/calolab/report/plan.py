"""The jobs that judge each study's claims and gather the studies into one report."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from calolab.config import Config, load_config
from calolab.paths import PACKAGE
from calolab.pipeline.plan import Job, Needs, Plan, StudyResults, upstream
from calolab.pipeline.published import study_claims
from calolab.report.stages import stages_of

PATH_KEYS = {"files", "external", "vheat_checkpoint"}
PER_EVENT_ARGUMENTS = ("predictions", "reconstructions")


def _without_paths(tree: Any) -> Any:
    """Paths say nothing to a reader elsewhere; the input files' checksums stand for them."""
    if not isinstance(tree, dict):
        return tree
    return {key: _without_paths(value) for key, value in tree.items() if key not in PATH_KEYS}


def public_settings(config: Config, studies: Iterable[str]) -> dict[str, Any]:
    settings = config.model_dump(mode="json", include={"preset", "seed", "device", *studies})
    return _without_paths(settings)


@cache
def _preset(name: str) -> Config:
    return load_config({"preset": name})


def _departs(plan: Plan, config: Config, study: str) -> bool:
    """Whether the study's settings, paths aside, are other than its preset's."""
    if not _without_paths(plan.overrides.get(study)):
        return False
    ours, presets = (public_settings(c, [study])[study] for c in (config, _preset(config.preset)))
    return ours != presets


def _plan_claims(plan: Plan, study: str, results: StudyResults) -> Job:
    """It reads the very predictions that the study's metrics were made from."""
    stored: dict[str, Any] = {}
    for job in results.metrics:
        for name in job.order["arguments"].keys() & PER_EVENT_ARGUMENTS:
            stored[name] = stored.get(name, []) + job.order["arguments"][name]
    return plan.add(
        "report/claims",
        study,
        f"calolab.{study}.claims:judge",
        "claims.json",
        needs=Needs(memory_mb=max(job.needs.memory_mb for job in results.metrics)),
        after=[earlier for job in results.metrics for earlier in job.after],
        claims=study_claims(study),
        metrics=results.metrics,
        **stored,
    )


def plan_report(plan: Plan, config: Config, studies: Mapping[str, StudyResults]) -> Job:
    verdicts = {study: _plan_claims(plan, study, results) for study, results in studies.items()}
    jobs = upstream(
        j for study, results in studies.items() for j in [*results.jobs, verdicts[study]]
    )
    return plan.add(
        "report/build",
        config.preset,
        "calolab.report.build:build",
        "results",
        metrics=[job for results in studies.values() for job in results.metrics],
        verdicts=verdicts,
        sections=[job for results in studies.values() for job in results.sections],
        models={study: dict(results.models) for study, results in studies.items()},
        job_folders=[str(job.folder) for job in jobs],
        stages=stages_of(jobs, plan.fingerprints),
        config=public_settings(config, studies),
        input_files=sorted({(f.path.name, f.checksum) for j in jobs for f in j.user_files}),
        departing=[study for study in studies if _departs(plan, config, study)],
        template=plan.fingerprints.checksum(PACKAGE / "report/report.html.j2"),
    )
