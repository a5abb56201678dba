"""Figures of the particle images: the paper's Figures 2, 3, 4 and 7."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import get_data_path
from matplotlib.colors import LogNorm
from matplotlib.image import imread
from matplotlib.patches import Rectangle
from scipy import fft, optimize

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.plotting.style import GREY, panels
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.detector.crystals import centres_cm
from calolab.studies.antineutron.inputs.colours import LG_GREEN, LG_RED, colour_of
from calolab.studies.antineutron.report.figures import show_event
from calolab.targets.directions.sphere import angles

WINDOW = 100  # pixels on each side of the n̄ in the average image
DEGREES_PER_PIXEL = 360 / grid.WIDTH
SHOWN_FREQUENCIES = 50
SHOWN_CONDUCTIVITY = 30  # k t of equation 3, in pixels²: it spreads a hit by about one crystal


def typical_event(table: EventTable) -> Events:
    """Of the first events, the one with the median energy."""
    events = table.take(np.arange(min(len(table), 100)))
    return events.take(events.sum(events.hits["energy"]).argsort()[[len(events) // 2]])


def unwrapping_figure(event: Events) -> Any:
    centres = centres_cm()[grid.cell_at(*grid.to_pixels(*angles(centres_cm()))).argsort()]
    figure, (flat, image) = panels(1, 2, height=3.3, width_ratios=(2, 3))
    solid = figure.add_subplot(flat.get_subplotspec(), projection="3d", computed_zorder=False)
    flat.remove()
    x, y, z = centres.T
    solid.plot(z, x, y, ".", ms=2.4, mew=0, color=GREY, alpha=0.45, zorder=0)
    order = event.hits["energy"].argsort()
    cell, energy = event.hits["cell"][order], event.hits["energy"][order]
    colours, sizes = np.eye(3)[colour_of(energy)[0]] * 0.85, 3 + 60 * np.sqrt(energy)
    solid.scatter(z[cell], x[cell], y[cell], s=sizes, c=colours, depthshade=False, linewidths=0)
    solid.set_box_aspect(np.ptp([z, x, y], axis=1), zoom=1.15)
    solid.set_axis_off()
    show_event(image, event)
    image.set(xlabel="φ (°)", ylabel="θ (°)")
    return figure


def energy_histogram(table: EventTable) -> Any:
    edges = 5e-4 * np.logspace(-0.3, 4, 87)  # the threshold is an edge
    counts = sum(
        np.histogram(chunk.hits["energy"].clip(edges[0], edges[-1]), edges)[0]
        for chunk in table.chunks
    )
    figure, (axis,) = panels()
    axis.stairs(counts / len(table), edges, fill=True)
    for boundary in (LG_GREEN, LG_RED):
        axis.axvline(10**boundary, color=GREY, linestyle="--")
    for lg, name in ((LG_GREEN - 0.5, "blue"), (LG_GREEN + 0.5, "green"), (LG_RED + 0.7, "red")):
        axis.text(10**lg, 0.93, name, ha="center", transform=axis.get_xaxis_transform())
    axis.set(xscale="log", yscale="log", xlabel="hit energy (GeV)", ylabel="hits per event and bin")
    return figure


def average_image(events: Events) -> Array:
    """The mean energy in MeV of the crystal at each pixel around the labelled direction."""
    x, y = grid.to_pixels(events.columns["true_phi"], events.columns["true_theta"])
    left, top, right, bottom = grid.CELL_BOXES[events.hits["cell"]].T
    shift = (left - x.round()[events.owner] + grid.WIDTH / 2) % grid.WIDTH - grid.WIDTH / 2 - left
    columns = [(edge + shift + WINDOW).clip(0, 2 * WINDOW).astype(int) for edge in (left, right)]
    rows = [
        (e - y.round()[events.owner] + WINDOW).clip(0, 2 * WINDOW).astype(int)
        for e in (top, bottom)
    ]
    # Mark each box's corners, and let running sums fill it.
    corners = np.zeros((2 * WINDOW + 1,) * 2)
    for i in (0, 1):
        for j in (0, 1):
            np.add.at(corners, (rows[i], columns[j]), (-1) ** (i + j) * events.hits["energy"])
    return 1000 * corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] / len(events)


def average_figure(image: Array) -> Any:
    reach = WINDOW * DEGREES_PER_PIXEL
    figure, (axis,) = panels(height=4.2, width=5.4)
    peak = max(image.max(), 1e-3)
    shown = axis.imshow(
        image, norm=LogNorm(peak / 1000, peak, clip=True), extent=(-reach, reach, reach, -reach)
    )
    for cells in (5, 10, 15):
        half = cells * 1.5
        axis.add_patch(Rectangle((-half, -half), 2 * half, 2 * half, fill=False, edgecolor="white"))
        axis.text(-half, -half - 0.8, f"{cells}×", color="white")
    axis.set(xlabel="φ − φ of the n̄ (°)", ylabel="θ − θ of the n̄ (°)")
    figure.colorbar(shown, label="mean energy in a crystal (MeV)")
    return figure


def gaussian_width(image: Array) -> float:
    """σ in pixels of the round Gaussian at the image's centre that fits it best."""
    rows, columns = np.indices(image.shape) + 0.5 - WINDOW
    squared = (rows**2 + columns**2).ravel()

    def residuals(values: Array) -> Array:
        return values[0] * np.exp(-squared / (2 * values[1] ** 2)) - image.ravel()

    return abs(float(optimize.least_squares(residuals, [image.max(), 15]).x[1]))


def conduct(image: Array, conductivity: float) -> Array:
    """Equation 3 with one conductivity for all frequencies."""
    omega_y, omega_x = (np.pi * np.arange(size) / size for size in image.shape)
    decay = np.exp(-conductivity * (omega_y[:, None] ** 2 + omega_x**2))
    return fft.idctn(fft.dctn(image, norm="ortho") * decay, norm="ortho")


def spectra_figure(event: Events, average: Array) -> Any:
    photograph = imread(Path(get_data_path(), "sample_data/grace_hopper.jpg"))
    photograph = photograph[:512:2, ::2].mean(axis=2)
    one = np.sqrt(average_image(event).clip(0))  # or only its hottest crystal would show
    images = {"one event": one, "the average image": average, "a photograph": photograph}
    figure, axes = panels(3, 3, height=2.1, width=6.6)
    for column, (title, image) in zip(axes.reshape(3, 3).T, images.items(), strict=True):
        spectrum = (
            np.abs(fft.dctn(image, norm="ortho"))[:SHOWN_FREQUENCIES, :SHOWN_FREQUENCIES] + 1e-30
        )
        column[0].imshow(image, cmap="gray")
        column[1].imshow(spectrum / spectrum.max(), norm=LogNorm(1e-4, 1, clip=True))
        column[2].imshow(conduct(image, SHOWN_CONDUCTIVITY), cmap="gray")
        column[0].set(title=title)
    for axis, label in zip(axes[::3], ("image", "|DCT|", "after conduction"), strict=True):
        axis.set(ylabel=label)
    for axis in axes:
        axis.set(xticks=[], yticks=[])
    return figure
