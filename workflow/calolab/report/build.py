"""Gathering studies into one results folder: from their jobs, or from other results folders."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from calolab.files import read_json, write_json
from calolab.measures.metrics_file import Metric, read_metrics, write_csv, write_metrics
from calolab.names import slug
from calolab.report.page.page import costs_by_step, write_page
from calolab.report.page.summary import scale, summary_tables
from calolab.report.provenance import here_and_now, joined
from calolab.report.results import Results
from calolab.report.sections.latex import latex_table

COST_COLUMNS = ("step", "job", "wall_s", "cpu_s", "peak_memory_mb", "threads", "hardware")


class StudyOutputs(BaseModel):
    name: str
    metrics: Path
    verdicts: Path
    sections: list[Path]
    models: dict[str, Path]
    origin: dict[str, Any]


def _costs(job_folders: list[str]) -> dict[str, dict[str, Any]]:
    """Of the jobs still on disk: users may delete a stage that nothing needs any more."""
    found = {}
    for folder in map(Path, job_folders):
        if (folder / "cost.json").exists():
            cost = read_json(folder / "cost.json")
            cost |= {"step": "/".join(folder.parts[-3:-1]), "job": folder.name.rpartition("-")[0]}
            found[str(folder)] = {column: cost[column] for column in COST_COLUMNS}
    return found


def _copy(source: Path, output: Path, name: str) -> None:
    (output / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / name, output / name)


def _record(output: Path, study: StudyOutputs, metrics: list[Metric]) -> dict[str, Any]:
    """Puts the study's tables, figures and models in `output`."""
    for section in study.sections:
        for file in section.glob("*/*"):
            _copy(section, output, str(file.relative_to(section)))
    for label, model in study.models.items():
        # Links, so that restyling a figure does not store every model again.
        link = output / "models" / study.name / (slug(label) + model.suffix)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(os.path.relpath(model.resolve(), link.parent.resolve()))
    costs, claims = _costs(study.origin["jobs"]), read_json(study.verdicts)
    hardware = sorted({cost["hardware"] for cost in costs.values()})
    origin = here_and_now() | study.origin | {"hardware": hardware}
    facts = scale(study.name, Results(output, origin, metrics), claims, study.models.values())
    blocks = [block for section in study.sections for block in read_json(section / "section.json")]
    tables = summary_tables(output, study.name, claims, facts)
    shown = [*tables, *(block["file"] for block in blocks if "file" in block)]
    twins = [name[:-3] + ("tex" if name.endswith("csv") else "pdf") for name in shown]
    record = {"origin": origin, "facts": facts, "claims": claims, "blocks": blocks}
    return record | {"files": sorted(shown + twins), "costs": costs}


def _finish(output: Path, records: Mapping[str, dict[str, Any]], metrics: list[Metric]) -> None:
    """The files that the studies share."""
    for study, record in records.items():
        write_json(output / f"studies/{study}.json", record)
    write_metrics(output / "metrics.csv", metrics)
    write_json(output / "provenance.json", joined([r["origin"] for r in records.values()]))
    costs = {job: cost for record in records.values() for job, cost in record["costs"].items()}
    rows = ([cost[column] for column in COST_COLUMNS] for cost in costs.values())
    write_csv(output / "costs.csv", COST_COLUMNS, rows)
    (output / "costs.tex").write_text(latex_table(*costs_by_step(records)), encoding="utf-8")
    write_page(output)


def build(output: Path, studies: list[StudyOutputs], template: str) -> None:
    """`template` is the page's checksum, which puts it in the job's key."""
    metrics = [row for study in studies for row in read_metrics(study.metrics)]
    _finish(output, {study.name: _record(output, study, metrics) for study in studies}, metrics)


def combine(output: Path, sources: Mapping[str, Results]) -> None:
    """A results folder, less the models, with each study from its own source."""
    records = {study: sources[study].record(study) for study in sorted(sources)}
    for study, record in records.items():
        for name in record["files"]:
            _copy(sources[study].folder, output, name)
    _finish(output, records, [m for s in records for m in sources[s].metrics if m.study == s])
