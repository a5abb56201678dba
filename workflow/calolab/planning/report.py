"""The job that gathers the studies into one results folder."""

from collections.abc import Mapping, Sequence
from typing import Any

from calolab.paths import PACKAGE
from calolab.pipeline.plan import Job, Plan, upstream
from calolab.pipeline.stages import stages_of
from calolab.planning.planner import Planner


def plan_report(
    plan: Plan, preset: str, planners: Sequence[Planner], settings: Mapping[str, dict[str, Any]]
) -> Job:
    """`settings` has, for each study, its `config` and `command`, and whether it `departs`."""
    studies = []
    for planner in planners:
        name, jobs = planner.study.name, upstream(planner.results)
        files = sorted({(file.path.name, file.checksum) for j in jobs for file in j.user_files})
        origin = settings[name] | {
            "input_files": [{"name": file, "sha256": checksum} for file, checksum in files],
            "stages": stages_of(jobs, plan.fingerprints),
            "jobs": [str(job.folder) for job in jobs],
        }
        outputs = {key: getattr(planner, key) for key in ("metrics", "verdicts", "sections")}
        models = {each.label: each.model for each in planner.trained}
        studies.append({"name": name, "models": models, "origin": origin} | outputs)
    template = plan.fingerprints.checksum(PACKAGE / "report/page/report.html.j2")
    call = "calolab.report.build:build"
    return plan.add("report/build", preset, call, "results", studies=studies, template=template)
