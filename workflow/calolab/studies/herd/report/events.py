"""The report's section on the events: how many there are, and what they look like."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.plotting.style import COLOURS, panels
from calolab.report.sections.section import Cell, Section
from calolab.studies.herd.detector.cubes import INDICES, PITCH_CM, REACH
from calolab.studies.herd.settings import BANDS, ELECTRON
from calolab.targets.event_counts import all_tested, event_counts

SPECIES = ((1, "electron"), (0, "proton"))
DRAWN_EVENTS = 5000


def sample_row(name: str, origin: str, use: str, tables: list[Path]) -> dict[str, Cell]:
    counts = event_counts(tables, [ELECTRON])
    if use != "training":
        counts = all_tested(counts) | ({"test": 0} if use == "nothing" else {})
    species = {f"{kind}s": counts.pop(kind) for _, kind in SPECIES}
    return {"sample": name, "origin": origin, "used for": use, **species, **counts}


def response(tables: list[EventTable]) -> Any:
    figure, axes = panels(1, 2)
    for table in tables:
        rows = np.linspace(0, len(table) - 1, min(len(table), DRAWN_EVENTS)).astype(int)
        energy, deposit, electron = (
            table.column(name)[rows] for name in ("true_energy", "deposit", "electron")
        )
        for label, species in SPECIES:
            of = electron == label
            style = {"s": 4, "linewidths": 0, "color": COLOURS[1 - label], "label": species}
            axes[0].scatter(energy[of], deposit[of], **style)
            axes[1].scatter(deposit[of], table.counts[rows][of], **style)
    axes[0].set(xlabel="true energy (GeV)", ylabel="deposited energy (GeV)")
    axes[1].set(xlabel="deposited energy (GeV)", ylabel="hits")
    for axis in axes:
        axis.set(xscale="log", yscale="log")
    axes[0].legend(*(part[:2] for part in axes[0].get_legend_handles_labels()), markerscale=3)
    return figure


def projection(event: Events, across: int) -> Array:
    """GeV in each row of cubes, with z upwards and x or y across."""
    image, site = np.zeros((2 * REACH + 1,) * 2), INDICES[event.hits["cell"]] + REACH
    np.add.at(image, (site[:, 2], site[:, across]), event.hits["energy"])
    return image


def displays(table: EventTable) -> Any:
    deposit, electron = table.column("deposit"), table.column("electron")
    typical = np.median(deposit[electron == 1])
    figure, axes = panels(1, 4, height=2.5, sharey=True, width_ratios=PITCH_CM[[0, 1, 0, 1]])
    norm = LogNorm(0.01, max(typical / 2, 0.1))
    for (label, species), pair in zip(SPECIES, axes.reshape(2, 2), strict=True):
        row = np.where(electron == label, np.abs(deposit - typical), np.inf).argmin()
        event = table.take(np.array([row]))
        for across, axis in enumerate(pair):
            width, height = (REACH + 0.5) * PITCH_CM[[across, 2]]
            extent = (-width, width, -height, height)
            shown = axis.imshow(projection(event, across), norm=norm, origin="lower", extent=extent)
            axis.set(xlabel=f"{'xy'[across]} (cm)")
        pair[0].set_title(f"{event.columns['true_energy'][0]:.3g} GeV {species}")
        pair[1].set_title(f"{deposit[row]:.3g} GeV in {event.counts[0]:,} hits")
    axes[0].set_ylabel("z (cm)")
    figure.colorbar(shown, ax=axes, label="energy (GeV)", shrink=0.7)
    return figure


def describe(
    output: Path,
    tables: list[tuple[str, list[Path]]],
    bands: list[str],
    simulated: bool,
) -> None:
    origin = "simulated" if simulated else "files"
    uses: dict[str, str] = {band: "training" if band in bands else "nothing" for band in BANDS}
    rows = [
        sample_row(name, origin if name in uses else "files", uses.get(name, "evaluation"), paths)
        for name, paths in tables
    ]
    used = {band: EventTable(paths) for band, paths in tables if band in bands}
    with Section(output, "herd") as section:
        section.title("Electrons against protons in HERD")
        section.paragraph(
            "From the hits of one shower, tell an electron from a proton, after “Advanced Particle "
            "Classification in Space Calorimetry Using Transformer-Based and Gradient Boosting "
            "Models”. The band low holds true energies under 100 GeV, and high the rest. "
            + (
                "The events are simulated: isotropic particles with a 1/E spectrum from 1 GeV to "
                "1 TeV, in Geant4, in 7,497 LYSO cubes with nothing around them."
                if simulated
                else "The events come from the files named in herd.files."
            )
        )
        section.heading("The events")
        section.table("samples", "Events in each sample, by species and split.", rows)
        section.figure(
            "response",
            "Electrons leave nearly all of their energy, and protons a part of theirs in more "
            f"cubes. At most {DRAWN_EVENTS:,} events of each band are drawn.",
            response(list(used.values())),
        )
        for band, table in used.items():
            section.figure(
                f"showers_{band}",
                f"The electron and the proton of the {band} band whose deposits are nearest the "
                "electrons' median, each summed along y and along x.",
                displays(table),
            )
