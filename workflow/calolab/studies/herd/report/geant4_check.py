"""Do the faster Geant4 settings leave the showers alone? The same particles, simulated both ways.

The criterion was fixed before any setting was tried: a mean differs if it moves by more than its
tolerance and by more than three standard errors.
"""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from calolab.arrays import Array
from calolab.events.table import Events
from calolab.files import read_json
from calolab.measures.intervals import Estimate
from calolab.plotting.style import COLOURS, panels
from calolab.report.sections.section import Cell, Section
from calolab.settings import Splits
from calolab.studies.herd.detector.cubes import CENTRES_CM
from calolab.studies.herd.inputs.reader import Reader
from calolab.studies.herd.settings import Simulation
from calolab.studies.herd.simulation.beam import cosmic_ray, crossing

TOLERANCE_PCT, BIN_TOLERANCE_PCT = 2.0, 5.0
THREE_SIGMA = float(stats.norm.cdf(3))
MIN_BIN_SHARE = 0.01  # fainter bins of a profile are drawn, but not judged
MIN_PAIRS = 10
EDGES_CM = {"lateral": (0, 2, 4, 6, 9, 13, 20), "longitudinal": (0, 6, 12, 18, 24, 32, 44, 60)}


def true_tracks(seed: int, band: str, numbers: Array, min_path_cm: float) -> Array:
    """(events, 2, 3): where each particle entered the calorimeter, and its direction."""
    rays = (cosmic_ray(seed, band, int(number), min_path_cm) for number in numbers)
    tracks = [(start + crossing(start, way)[1] * way, way) for _, start, way, _ in rays]
    return np.reshape(tracks, (-1, 2, 3))


def observables(events: Events, tracks: Array) -> dict[str, Array]:
    """One value for each event. Along the true track, so that no reconstruction blurs a change."""
    entry, direction = tracks[events.owner].transpose(1, 0, 2)
    offset = CENTRES_CM[events.hits["cell"]] - entry
    share = events.hits["energy"] / events.columns["deposit"][events.owner]
    depth = (offset * direction).sum(axis=1)
    radius = np.linalg.norm(np.cross(offset, direction), axis=1)
    found = {
        "deposit / true energy": events.columns["deposit"] / events.columns["true_energy"],
        "hits": events.counts.astype(np.float64),
        "mean radius (cm)": events.sum(share * radius),
        "mean depth (cm)": events.sum(share * depth),
    }
    for profile, distance in (("lateral", radius), ("longitudinal", depth)):
        for low, high in pairwise(EDGES_CM[profile]):
            inside = (low <= distance) & (distance < high)
            found[f"{profile} {low}–{high} cm"] = events.sum(share * inside)
    return found


def shift_pct(plain: Array, fast: Array, tolerance_pct: float) -> tuple[Estimate, str]:
    """The change of the mean, paired by event, and the verdict on it."""
    change = 100 * (fast - plain) / plain.mean()
    mean, error = float(change.mean()), float(stats.sem(change))
    half, significant = stats.t.ppf([0.975, THREE_SIGMA], len(change) - 1) * error
    shift = Estimate(mean, mean - half, mean + half)
    if abs(mean) > max(tolerance_pct, significant):
        return shift, "differs"
    return shift, "within tolerance" if abs(mean) + half <= tolerance_pct else "not resolved"


def compare(plain: Mapping[str, Array], fast: Mapping[str, Array]) -> list[dict[str, Cell]]:
    rows: list[dict[str, Cell]] = []
    for name, values in plain.items():
        is_bin = name.startswith(tuple(EDGES_CM))
        if len(values) >= MIN_PAIRS and values.mean() > MIN_BIN_SHARE * is_bin:
            tolerance = BIN_TOLERANCE_PCT if is_bin else TOLERANCE_PCT
            shift, verdict = shift_pct(values, fast[name], tolerance)
            means = {"plain": float(values.mean()), "faster": float(fast[name].mean())}
            rows.append({"quantity": name, **means, "shift (%)": shift, "finding": verdict})
    return rows


def _draw(axes: Any, label: str, colour: str, plain: Mapping, fast: Mapping) -> None:
    for axis, (profile, edges) in zip(axes, EDGES_CM.items(), strict=True):
        before, after = (
            np.array([values for name, values in found.items() if name.startswith(profile)])
            / np.diff(edges)[:, None]
            for found in (plain, fast)
        )
        axis.stairs(
            before.mean(axis=1), edges, baseline=None, color=colour, label=f"{label}, plain"
        )
        middles, error = np.convolve(edges, [0.5, 0.5], "valid"), stats.sem(after - before, axis=1)
        style = {"fmt": "o", "ms": 3, "color": colour, "label": f"{label}, faster"}
        axis.errorbar(middles, after.mean(axis=1), 1.96 * error, **style)


def _read(shards: list[Path]) -> Events:
    unused = Splits(validation=0.1, test=0.1)
    return Events.concatenate([c for s in shards for c in Reader().table_of(s, unused, 0)])


def _cpu_seconds(shards: list[Path]) -> float:
    return sum(read_json(shard.with_name("cost.json"))["cpu_s"] for shard in shards)


def check_cuts(
    output: Path, shards: list[tuple[str, list[Path], list[Path]]], settings: Simulation, seed: int
) -> None:
    """`shards` lists a band, its plain shards and the same ones with `settings`."""
    figure, axes = panels(len(shards), 2, height=3.0)
    rows: list[dict[str, Cell]] = []
    speeds = []
    for (band, *both), pair in zip(shards, axes.reshape(-1, 2), strict=True):
        events = [_read(paths) for paths in both]
        for electron, species in ((1, "electrons"), (0, "protons")):
            chosen = np.flatnonzero(events[0].columns["electron"] == electron)
            tracks = true_tracks(
                seed, band, events[0].columns["event"][chosen], settings.min_path_cm
            )
            plain, fast = (observables(version.take(chosen), tracks) for version in events)
            about: dict[str, Cell] = {"band": band, "species": species, "events": len(chosen)}
            rows += [about | row for row in compare(plain, fast)]
            if len(chosen) > 1:
                _draw(pair, species, COLOURS[1 - electron], plain, fast)
        pair[0].set(xlabel="distance from the track (cm)", yscale="log", title=f"{band} band")
        pair[0].set(ylabel="share of the deposit per cm")
        pair[1].set(xlabel="depth along the track (cm)", title=f"{band} band", ylim=(0, None))
        speeds.append(f"{_cpu_seconds(both[0]) / _cpu_seconds(both[1]):.2f} in the {band} band")
    axes[1].legend()

    commands = "; ".join(settings.geant4_commands)
    differing = sum(row["finding"] == "differs" for row in rows)
    with Section(output, "herd") as section:
        section.heading("The faster simulation against plain FTFP_BERT")
        section.paragraph(
            f"The simulation adds these Geant4 commands: {commands}. With the same "
            f"tracks and energies simulated both ways, {differing} of {len(rows)} quantities "
            f"differ. The ratio of CPU times, start-up included, is {' and '.join(speeds)}."
        )
        section.figure(
            "cut_check",
            "Mean lateral and longitudinal profiles. Bars are 95% intervals of the difference.",
            figure,
        )
        section.table(
            "cut_check",
            f"A mean differs if it moves by more than {TOLERANCE_PCT:g}% ({BIN_TOLERANCE_PCT:g}% "
            "for a profile bin's share of the deposit) and by more than three standard errors. It "
            "is within tolerance if its whole interval is.",
            rows,
        )
