"""`custom`, with its defaults and a config alone, against other models on the same events."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.timing import Bench, python
from calolab.measures.metrics_file import read_metrics

SHARD = 1000
XYZ = {"energy": "hit_e", "position": ["hit_x", "hit_y", "hit_z"]}
PIXELS = [{"energy": name, "position": ["ieta", "iphi"]} for name in ("track", "ecal", "hcal")]


def _without(*models: str) -> dict[str, None]:
    return dict.fromkeys(models)


PEERS: dict[str, dict[str, Any]] = {
    "herd": {
        "events": {"low": 20_000},
        "shard_events": {"low": 2000},
        "bands": ["low"],
        "models": _without("transformer", "hitnet", "combined")
        | {"xgboost": {"search": {"trials": 8}}},
    },
    "antineutron": {"models": _without("hitnet")},
    "jets": {
        "events": 20_000,
        "models": _without("vae", "swd", "mnist_swd", "sparse_swd", "hitnet")
        | {"graphsage": {"steps": 6000}, "graphsage_scaled": {"steps": 3000}},  # as many epochs
    },
}


class Case(NamedTuple):
    files: str
    """A study and the stem of its shards, or a calorimeter and its events."""
    config: dict[str, Any]
    held_against: list[tuple[str, str, str, float | None]]
    """Our metric, the peer, its metric, and the share of its error to stay under."""


CASES = {
    "herd_class": Case(
        "herd low",
        {"hits": XYZ, "event": "event", "targets": {"particle": {"class": "pdg"}}},
        [("particle_accuracy_pct", "xgboost", "accuracy_pct", 1)],
    ),
    "herd_energy": Case(
        "herd low",
        {"hits": XYZ, "select": {"pdg": 11}, "targets": {"energy": {"number": "energy"}}},
        [("energy_mre_pct", "plain", "", 1 / 3)],
    ),
    "antineutron": Case(
        "antineutron decays",
        {
            "hits": {"energy": "m_eng", "position": ["m_the", "m_phi"]},
            "event": ["runid", "evtid"],
            "targets": {"direction": {"direction": ["the_RM", "phi_RM"]}},
        },
        [("direction_mab_deg", "vic", "mab_deg", 1)],
    ),
    "jets": Case(
        "jets jets",
        {"hits": PIXELS, "event": "collision", "targets": {"parton": {"class": "y"}}},
        [("parton_auc", "graphsage", "auc", 1), ("parton_auc", "graphsage_scaled", "auc", None)],
    ),
    "sampling": Case(
        "sampling 12000",
        {
            "hits": {"energy": "edep", "position": ["x", "y", "z"]},
            "targets": {
                "particle": {"class": "pdg"},
                "momentum": {"number": ["px", "py", "pz"]},
                "direction": {"direction": ["px", "py", "pz"]},
            },
        },
        [
            ("particle_accuracy_pct", "plain", "", None),
            ("momentum_mre_pct", "plain", "", 1 / 2),
            ("direction_mab_deg", "plain", "", 1 / 2),
        ],
    ),
    "fine": Case(
        "fine 3000",
        {
            "hits": {"energy": "showers", "shape": [40, 30, 30]},
            "targets": {
                "particle": {"class": "pdg"},
                "energy": {"number": "incident_energies"},
                "direction": {"direction": "momentum"},
            },
        },
        [
            ("particle_accuracy_pct", "plain", "", None),
            ("energy_mre_pct", "plain", "", None),
            ("direction_mab_deg", "plain", "", None),
        ],
    ),
}


class Line(NamedTuple):
    cells: list[str]
    missed: bool

    def __str__(self) -> str:
        return f"| {' | '.join(self.cells)} |"


def _run(bench: Bench, study: str, name: str, config: Mapping[str, Any], *words: str) -> Path:
    """Gives the folder of its outputs by name. What an earlier call made is kept in `work/`."""
    (file := bench.scratch / f"{name}.yaml").write_text(yaml.safe_dump({study: config}))
    python(bench.run, "calolab", "run", study, "--name", name, "--configfile", file, *words)
    return bench.run / "work/by-name" / name / study


def _simulated(bench: Bench, name: str, events: int) -> Path:
    folder, suffix = bench.run / "work/benchmark" / name, ".h5" if name == "fine" else ".root"

    def shard(first: int) -> None:
        if not (output := folder / f"{first}{suffix}").exists():
            python(bench.run, "benchmarks.calorimeters", name, first, SHARD, output)

    python(bench.run, "calolab", "run", "herd", "--preset", "smoke", "--until", "fetch")
    with ThreadPoolExecutor(bench.cores) as pool:
        list(pool.map(shard, range(0, events, SHARD)))
    return folder / f"*{suffix}"


def _error(metric: str, value: float) -> float:
    return 100 - value if "accuracy" in metric else 1 - value if "auc" in metric else value


def _measured(bench: Bench, name: str, case: Case) -> Iterator[Line]:
    source, stem = case.files.split()
    folders = []
    if source in PEERS:
        folders.append(_run(bench, source, f"peer_{source}", PEERS[source], "--upto", "metrics"))
        files = folders[0] / f"events/{stem}_*.root"
    else:
        files = _simulated(bench, source, int(stem))
    start = time.perf_counter()
    folders.append(_run(bench, "custom", f"custom_{name}", {"files": str(files), **case.config}))
    minutes = (time.perf_counter() - start) / 60
    rows = (m for folder in folders for m in read_metrics(folder / "metrics/metrics.csv"))
    found = {(m.model, m.metric): m for m in rows if m.sample in ("test", "low")}
    for metric, peer, theirs, most in case.held_against:
        own, other = found["combined", metric], found[peer, theirs or metric]
        assert own.n == other.n, "they must be tested on the same events"
        share = _error(metric, own.estimate.value) / _error(metric, other.estimate.value)
        missed = most is not None and share >= most
        target = f"under {most:.2g}: {'MISSED' if missed else 'met'}" if most else ""
        cells = [
            f"{name}, {metric}",
            f"{own.n:,} test events, {minutes:.1f} min",
            str(own.estimate),
        ]
        yield Line([*cells, f"{peer}: {other.estimate}", f"{share:.2f}× its error", target], missed)
    for (model, metric), row in found.items():
        if model == "combined" and metric.endswith("coverage_pct"):
            missed = not 65 <= row.estimate.value <= 71
            target = f"65 to 71: {'MISSED' if missed else 'met'}"
            yield Line([f"{name}, {metric}", "", str(row.estimate), "", "", target], missed)


def against_peers(bench: Bench) -> Iterator[Line]:
    for name, case in CASES.items():
        yield from _measured(bench, name, case)
