"""The offline page, from a results folder alone."""

import base64
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from calolab.files import write_text
from calolab.measures.intervals import Estimate
from calolab.report.page.job_graph import layout
from calolab.report.results import read_results
from calolab.report.settings import VERDICTS

STEP_COLUMNS = ("step", "jobs", "wall (min)", "CPU (min)", "peak memory (MB)")
COST_CAPTION = "Time is summed over each step's jobs, whenever they ran."
MAX_PAGE_BYTES = 8_000_000


def costs_by_step(records: Mapping[str, Any]) -> tuple[str, tuple[str, ...], list[list[str]]]:
    """A caption, columns and rows."""
    costs = {job: cost for record in records.values() for job, cost in record["costs"].items()}
    steps = defaultdict(list)
    for cost in costs.values():
        steps[cost["step"]].append(cost)
    rows = [
        [
            step,
            f"{len(jobs):,}",
            f"{sum(job['wall_s'] for job in jobs) / 60:,.2f}",
            f"{sum(job['cpu_s'] for job in jobs) / 60:,.2f}",
            f"{max(job['peak_memory_mb'] for job in jobs):,}",
        ]
        for step, jobs in [*sorted(steps.items()), ("all", list(costs.values()))]
        if jobs
    ]
    return COST_CAPTION, STEP_COLUMNS, rows


def write_page(folder: Path) -> None:
    """Figures go inside the page, smallest first. Any that would overfill it are linked."""
    results = read_results(folder)
    records = {study: results.record(study) for study in results.studies}
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("calolab.report.page", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["estimate"] = lambda ends: Estimate(**ends)
    blocks = [block for record in records.values() for block in record["blocks"]]
    content = {
        "studies": records,
        "blocks": blocks,
        "verdicts": VERDICTS,
        "tallies": {
            study: Counter(claim["verdict"] for claim in record["claims"]["theirs"])
            for study, record in records.items()
        },
        "costs": costs_by_step(records),
        "graphs": {study: layout(study, r["origin"]["stages"]) for study, r in records.items()},
        "presets": list(dict.fromkeys(r["origin"]["config"]["preset"] for r in records.values())),
    }
    template = pages.get_template("report.html.j2")
    images = {
        block["file"]: base64.b64encode((folder / block["file"]).read_bytes()).decode()
        for block in blocks
        if block["kind"] == "figure" and (folder / block["file"]).exists()
    }
    bare = template.render(content, inside={}).encode(errors="backslashreplace")
    inside, room = {}, MAX_PAGE_BYTES - len(bare)
    for file in sorted(images, key=lambda file: len(images[file])):
        source = f"data:image/png;base64,{images[file]}"
        if (room := room - len(source)) >= 0:
            inside[file] = source
    write_text(folder / "report.html", template.render(content, inside=inside))
