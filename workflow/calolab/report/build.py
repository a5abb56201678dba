"""Gathering the studies into one results folder, with an offline page."""

import base64
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from calolab.files import read_json, write_json
from calolab.names import slug
from calolab.report.graph import layout
from calolab.report.latex import latex_table
from calolab.report.metrics import read_metrics, write_csv, write_metrics
from calolab.report.provenance import provenance
from calolab.report.results import Results
from calolab.report.summary import summarise

COST_COLUMNS = ("step", "job", "wall_s", "cpu_s", "peak_memory_mb", "threads", "hardware")
STEP_COLUMNS = ("step", "jobs", "wall (min)", "CPU (min)", "peak memory (MB)")
COST_CAPTION = "Time is summed over each step's jobs, whenever they ran."
MAX_PAGE_BYTES = 8_000_000


def _costs(job_folders: list[str]) -> list[dict[str, Any]]:
    """Of the jobs still on disk: users may delete a stage that nothing needs any more."""
    return [
        {"step": "/".join(folder.parts[-3:-1]), "job": folder.name.rpartition("-")[0]}
        | read_json(folder / "cost.json")
        for folder in map(Path, job_folders)
        if (folder / "cost.json").exists()
    ]


def _costs_by_step(costs: list[dict[str, Any]]) -> list[list[str]]:
    steps = defaultdict(list)
    for cost in costs:
        steps[cost["step"]].append(cost)
    return [
        [
            step,
            f"{len(jobs):,}",
            f"{sum(job['wall_s'] for job in jobs) / 60:,.2f}",
            f"{sum(job['cpu_s'] for job in jobs) / 60:,.2f}",
            f"{max(job['peak_memory_mb'] for job in jobs):,}",
        ]
        for step, jobs in [*sorted(steps.items()), ("all", costs)]
        if jobs
    ]


def _collect_blocks(sections: list[Path], output: Path) -> list[dict[str, Any]]:
    for file in (file for section in sections for file in section.glob("*/*")):
        (output / file.parent.name).mkdir(exist_ok=True)
        shutil.copyfile(file, output / file.parent.name / file.name)
    return [block for section in sections for block in read_json(section / "section.json")]


def _link_models(models: dict[str, dict[str, Path]], output: Path) -> None:
    """Links, so that restyling a figure does not store every model again."""
    for study, files in models.items():
        (output / "models" / study).mkdir(parents=True)
        for name, file in files.items():
            link = output / "models" / study / (slug(name) + file.suffix)
            link.symlink_to(os.path.relpath(file.resolve(), link.parent.resolve()))


def _write_page(output: Path, blocks: list[dict[str, Any]], **content: Any) -> None:
    """Figures go inside the page, smallest first. Any that would overfill it are linked."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("calolab.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )

    def render(inside: dict[str, str]) -> bytes:
        template = pages.get_template("report.html.j2")
        return template.render(blocks=blocks, inside=inside, **content).encode()

    images = {
        block["file"]: base64.b64encode((output / block["file"]).read_bytes()).decode()
        for block in blocks
        if block["kind"] == "figure"
    }
    inside, room = {}, MAX_PAGE_BYTES - len(render({}))
    for file in sorted(images, key=lambda file: len(images[file])):
        source = f"data:image/png;base64,{images[file]}"
        if (room := room - len(source)) >= 0:
            inside[file] = source
    (output / "report.html").write_bytes(render(inside))


def build(
    output: Path,
    metrics: list[Path],
    verdicts: dict[str, Path],
    sections: list[Path],
    models: dict[str, dict[str, Path]],
    job_folders: list[str],
    stages: dict[str, dict[str, Any]],
    config: dict[str, Any],
    input_files: list[tuple[str, str]],
    template: str,
    departing: Sequence[str] = (),
) -> None:
    """`template` is the page's checksum, which puts it in the job's key.

    `departing` names the studies whose settings are not their preset's.
    """
    rows = [row for path in metrics for row in read_metrics(path)]
    write_metrics(output / "metrics.csv", rows)
    costs = _costs(job_folders)
    write_csv(output / "costs.csv", COST_COLUMNS, ([c[k] for k in COST_COLUMNS] for c in costs))
    by_step = (COST_CAPTION, STEP_COLUMNS, _costs_by_step(costs))
    (output / "costs.tex").write_text(latex_table(*by_step), encoding="utf-8")
    hardware = sorted({cost["hardware"] for cost in costs})
    origin = provenance(config, input_files, job_folders, hardware, stages)
    write_json(output / "provenance.json", origin)
    _link_models(models, output)
    _write_page(
        output,
        _collect_blocks(sections, output),
        studies=summarise(Results(output, origin, rows), verdicts, models),
        costs=by_step,
        graphs={study: layout(study, stages) for study in verdicts},
        origin=origin,
        departing=departing,
    )
