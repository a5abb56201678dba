"""The jobs that gather the studies into one report."""

from collections.abc import Mapping

from calolab.config import Config
from calolab.paths import PACKAGE
from calolab.pipeline.plan import Job, Plan, StudyResults, upstream


def plan_report(plan: Plan, config: Config, studies: Mapping[str, StudyResults]) -> Job:
    jobs = upstream(job for results in studies.values() for job in results.jobs)
    return plan.add(
        "report/build",
        config.preset,
        "calolab.report.build:build",
        "results",
        metrics=[job for results in studies.values() for job in results.metrics],
        sections=[job for results in studies.values() for job in results.sections],
        models={study: dict(results.models) for study, results in studies.items()},
        job_folders=[str(job.folder) for job in jobs],
        config=config.model_dump(
            mode="json",
            include={"preset", "seed", "device", *studies},
            # Paths say nothing to a reader elsewhere; the checksums stand for them.
            exclude={study: {"files", "external"} for study in studies},
        ),
        input_files=sorted({(f.path.name, f.checksum) for j in jobs for f in j.user_files}),
        template=plan.fingerprints.checksum(PACKAGE / "report/report.html.j2"),
    )
