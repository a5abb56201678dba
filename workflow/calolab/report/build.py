"""Gathering the studies into one results folder, with an offline page."""

import base64
import os
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2

from calolab.files import read_json, write_json
from calolab.names import slug
from calolab.report.metrics import read_metrics, write_csv, write_metrics
from calolab.report.provenance import provenance

COST_COLUMNS = ("step", "job", "wall_s", "cpu_s", "peak_memory_mb", "threads", "hardware")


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
        for step, jobs in steps.items()
    ]


def _collect_blocks(sections: list[Path], output: Path) -> list[dict[str, Any]]:
    blocks = []
    for section in sections:
        for block in read_json(section / "section.json"):
            if file := block.get("file"):
                (output / file).parent.mkdir(exist_ok=True)
                shutil.copyfile(section / file, output / file)
                if block["kind"] == "figure":
                    block["png"] = base64.b64encode((section / file).read_bytes()).decode()
            blocks.append(block)
    return blocks


def build(
    output: Path,
    metrics: list[Path],
    sections: list[Path],
    models: dict[str, dict[str, Path]],
    job_folders: list[str],
    config: dict[str, Any],
    input_files: list[tuple[str, str]],
    template: str,
) -> None:
    """`template` is the page's checksum, which puts it in the job's key."""
    write_metrics(output / "metrics.csv", [row for path in metrics for row in read_metrics(path)])
    costs = _costs(job_folders)
    write_csv(output / "costs.csv", COST_COLUMNS, ([c[k] for k in COST_COLUMNS] for c in costs))
    origin = provenance(config, input_files, job_folders, sorted({c["hardware"] for c in costs}))
    write_json(output / "provenance.json", origin)
    for study, files in models.items():
        (output / "models" / study).mkdir(parents=True)
        for name, file in files.items():
            # A link, so that restyling a figure does not store every model again.
            link = output / "models" / study / (slug(name) + file.suffix)
            link.symlink_to(os.path.relpath(file.resolve(), link.parent.resolve()))

    pages = jinja2.Environment(loader=jinja2.PackageLoader("calolab.report", ""), autoescape=True)
    page = pages.get_template("report.html.j2").render(
        blocks=_collect_blocks(sections, output), costs=_costs_by_step(costs), origin=origin
    )
    (output / "report.html").write_text(page, encoding="utf-8")
