"""Each model's error against what it cost, from the jobs' own records."""

import math
from itertools import cycle
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from matplotlib.ticker import NullFormatter

from calolab.files import read_json
from calolab.measures.metrics_file import Metric, read_metrics
from calolab.plotting.style import COLOURS, GREY, panels, plain
from calolab.report.sections.contenders import Contender, Error
from calolab.report.sections.section import Section

MARKERS = "osD^vP"
SHORTEST_S = 0.01  # the records' resolution


def working_seconds(output: str) -> float:
    """Without the job's start-up. On a CPU it is CPU time, which a busy machine leaves alone."""
    cost = read_json(Path(output).with_name("cost.json"))
    clock = "wall_s" if cost["on_gpu"] else "cpu_s"
    return max(cost[clock] - cost[f"startup_{clock}"], SHORTEST_S)


def costs_of(contender: Contender) -> tuple[float, float]:
    """Minutes of training, and events a second. NaN for what it does not do."""
    minutes = sum(map(working_seconds, contender.training)) / 60 or math.nan
    if contender.applying is None:
        return minutes, math.nan
    events = contender.events or pq.read_metadata(contender.applying).num_rows
    return minutes, events / working_seconds(contender.applying)


def error_against_cost(
    errors: list[Error], contenders: list[Contender], metrics: list[Metric]
) -> Any:
    measured = {(m.sample, m.model, m.metric): m.estimate for m in metrics}
    names = dict.fromkeys(each.name for each in contenders if not each.minor)
    looks = {
        name: {"color": colour, "marker": marker, "label": plain(name)}
        for name, colour, marker in zip(names, cycle(COLOURS), cycle(MARKERS))
    }
    minor = {"color": GREY, "marker": ".", "alpha": 0.4, "label": "ablations"}
    figure, axes = panels(len(errors), 2, height=3.1, sharey="row", sharex="col")
    for error, pair in zip(errors, axes.reshape(-1, 2), strict=True):
        for each in contenders:
            estimate = measured.get((error.sample, each.name, error.metric))
            if each.sample != error.sample or estimate is None:
                continue
            value, look = abs(estimate.value - error.perfect), looks.get(each.name, minor)
            arms = [[estimate.value - estimate.low], [estimate.high - estimate.value]]
            bar = None if each.minor else arms[:: -1 if estimate.value <= error.perfect else 1]
            for axis, cost in zip(pair, costs_of(each), strict=True):
                if math.isfinite(cost):
                    axis.errorbar(cost, value, bar, linestyle="none", **look)
                elif axis is pair[0]:
                    axis.axhline(value, color=look["color"], linestyle=":", linewidth=1)
        pair[0].set(ylabel=error.label)
    for axis in axes:
        axis.set(xscale="log")
        axis.xaxis.set_minor_formatter(NullFormatter())
        low, high = axis.get_xlim()
        axis.set_xlim(10 ** math.floor(math.log10(low)), 10 ** math.ceil(math.log10(high)))
    axes[-2].set(xlabel="training time (minutes)")
    axes[-1].set(xlabel="events per second")
    shown = {k: v for a in axes for v, k in zip(*a.get_legend_handles_labels(), strict=True)}
    figure.legend(shown.values(), shown, loc="outside right upper")
    return figure


def present(
    output: Path, study: str, errors: list[Error], contenders: list[Contender], metrics: Path
) -> None:
    rows = read_metrics(metrics)
    known = {(m.sample, m.metric) for m in rows if math.isfinite(m.estimate.value)}
    errors = [error for error in errors if (error.sample, error.metric) in known]
    with Section(output, study) as section:
        if errors:
            section.heading("Error against cost")
            section.figure(
                "error_against_cost",
                "Each model's test error, with its 95% interval, against "
                "the time of its final training and the rate at which the pipeline applied it. "
                "Times are those of one CPU core, or wall time on a GPU, without the start of the "
                "process. A dotted line is a method that needs no training.",
                error_against_cost(errors, contenders, rows),
            )
