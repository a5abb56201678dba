"""The user's events: how many, what they look like, and two traps that they may hold."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm

from calolab.arrays import Array
from calolab.events.splits import rows_of
from calolab.events.subset import spread_over
from calolab.events.table import Events, EventTable
from calolab.measures.ranks import placements
from calolab.plotting.style import panels, plain, spread_x
from calolab.progress import announce
from calolab.report.sections.section import Row, Section
from calolab.studies.custom.survey import Survey
from calolab.targets.event_counts import all_tested, event_counts
from calolab.targets.objective import Rows
from calolab.targets.settings import Classes, Number

SHOWN, MARKERS = 4, "os^Dv<>p"
GIVEN_AWAY_AUC, FIXED_VALUES = 0.95, 20


def traps(survey: Survey, labels: Rows) -> Iterator[str]:
    for target in survey.targets:
        if isinstance(target, Classes):
            for index, name in enumerate(target.names):
                area = placements(labels[target.label] == index, labels["deposit"])[0].mean()
                if (area := max(area, 1 - area)) > GIVEN_AWAY_AUC:
                    yield (
                        f"The total energy alone tells the {target.name} {name} from the others, "
                        f"with an AUC of {area:.3f}. That usually means that the samples' spectra "
                        "differ, and then the models need not have learnt any shape."
                    )
                    break
        elif isinstance(target, Number):
            # To three digits, as the length of a vector is not exact.
            values = {f"{value:.3g}" for value in np.unique(labels[target.label])[:100_000]}
            span = np.ptp(labels[target.label]) / np.abs(labels[target.label]).max()
            if len(values) <= FIXED_VALUES and span > 0.2:
                yield (
                    f"{target.name} takes only {len(values)} fixed values. A model learns those as "
                    "classes, so its resolution here is meaningless. Train without one of the "
                    "values, and name that one's files under custom.external."
                )


def _shown_rows(events: Events, survey: Survey) -> list[int]:
    """Of each class in turn, from the middle of its deposits outwards."""
    classes = [target for target in survey.targets if isinstance(target, Classes)]
    kinds = events.columns[classes[0].label] if classes else np.zeros(len(events))
    order = events.columns["deposit"].argsort()
    groups = [order[kinds[order] == kind] for kind in np.unique(kinds)]
    rows = [own[int(share * len(own))] for share in (0.6, 0.9, 0.3, 0.1) for own in groups]
    return rows[:SHOWN]


def _title(event: Events, survey: Survey) -> str:
    words = []
    for target in survey.targets:
        if isinstance(target, Classes):
            words.append(f"{target.name} {target.names[event.columns[target.label][0]]}")
        elif isinstance(target, Number):
            words.append(f"{target.name} {event.columns[target.label][0]:.3g}")
    return plain("\n".join(words[:3]))


def event_displays(
    events: Events, survey: Survey, detectors: Sequence[str], names: Sequence[str]
) -> Any:
    scales, rows = survey.scales, _shown_rows(events, survey)
    longest = int(np.abs(scales.beam).argmax()) if scales.beam else 0
    views: list[Any] = [axis for axis in range(scales.dimensions) if axis != longest][:2]
    views = views or [None]
    if len(names) != scales.dimensions:
        names = ["cell"] if scales.embedded else [f"axis {i}" for i in range(scales.dimensions)]
        names = [*names] * scales.dimensions
    figure, axes = panels(len(views), len(rows), height=2.5, sharex=True, sharey="row")
    energies = events.take(np.array(rows)).hits["energy"]
    norm = LogNorm(np.quantile(energies, 0.05), energies.max() * 1.001)
    for view, line in zip(views, axes.reshape(len(views), -1), strict=True):
        for row, axis in zip(rows, line, strict=True):
            hits = (event := events.take(np.array([row]))).hits
            for kind, name in enumerate(detectors):
                own: Array = np.flatnonzero(hits["detector"] == kind)
                own = own[hits["energy"][own].argsort()]
                up = hits["energy"] if view is None else hits[f"x{view}"]
                looks = {"marker": MARKERS[kind % len(MARKERS)], "s": 9, "linewidths": 0}
                looks |= {"norm": norm, "rasterized": True, "label": plain(name)}
                dots = axis.scatter(
                    hits[f"x{longest}"][own], up[own], c=hits["energy"][own], **looks
                )
            axis.set(title=_title(event, survey) if view == views[0] else "")
            axis.set(xlabel=plain(names[longest]) if view == views[-1] else "")
        line[0].set(ylabel="energy" if view is None else plain(names[view]))
    figure.colorbar(dots, ax=axes, label="hit energy")
    if len(detectors) > 1:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def spectra(survey: Survey, labels: Rows, counts: Array) -> Any:
    classes = [target for target in survey.targets if isinstance(target, Classes)]
    groups = {"all": np.ones(len(counts), bool)}
    if classes:
        groups = {n: labels[classes[0].label] == i for i, n in enumerate(classes[0].names[:7])}
    figure, axes = panels(1, 2, height=3.0)
    for axis, values, name in zip(
        axes, (labels["deposit"], counts), ("total energy", "hits"), strict=True
    ):
        edges = np.geomspace(values[values > 0].min() * 0.99, values.max() * 1.01, 31)
        if name == "hits":  # as many whole numbers in each bin
            edges = np.arange(0, values.max() + (step := values.max() // 40 + 1) + 1, step) - 0.5
        for group, members in groups.items():
            axis.stairs(np.histogram(values[members], edges)[0], edges, label=plain(group))
        axis.set(xlabel=name, ylabel="training events")
        spread_x(axis, edges[0], edges[-1])
    if classes:
        axes[1].legend(title=classes[0].name)
    return figure


def describe(
    output: Path,
    tables: list[tuple[str, list[Path]]],
    survey: Survey,
    detectors: list[str],
    axes: list[str],
) -> None:
    table = EventTable(tables[0][1])
    rows = rows_of(table, "train")
    labels = {name: table.column(name)[rows] for name in table.chunks[0].columns}
    samples: list[Row] = []
    for index, (name, paths) in enumerate(tables):
        counts = event_counts(paths)
        samples.append(
            {"sample": name if index else "files", **(all_tested(counts) if index else counts)}
        )
    with Section(output, "custom") as section:
        section.title("Your calorimeter")
        for trap in traps(survey, labels):
            announce(trap)
            section.warning(trap)
        section.table("samples", "Events in each sample. An external one is all test.", samples)
        for what, count in survey.left_out.items():
            section.paragraph(f"{count:,} {what} are left out.")
        for name in survey.in_degrees:
            section.paragraph(f"The angles of {name} are read as degrees.")
        caption = "Some training events, in the file's units, with their truth."
        events = table.take(spread_over(rows[table.counts[rows] > 0], 200))
        section.figure("events", caption, event_displays(events, survey, detectors, axes))
        caption = "The sum of an event's hits, in the file's unit, and their number."
        section.figure("spectra", caption, spectra(survey, labels, table.counts[rows]))
