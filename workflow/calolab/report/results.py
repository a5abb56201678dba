"""A results folder, read back. It holds all that its page is made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calolab.errors import CalolabError
from calolab.files import read_json
from calolab.measures.metrics_file import Metric, read_metrics

FORMAT_VERSION = 2
"""Version 1 has no `studies/`, and one origin for all its studies. See version_1.py."""
COST_COLUMNS = ("step", "job", "wall_s", "cpu_s", "peak_memory_mb", "threads", "hardware")


def studies_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("studies/[!.]*.json"))


def read_record(folder: Path, study: str) -> dict[str, Any]:
    try:
        return read_json(path := folder / f"studies/{study}.json")
    except (OSError, ValueError) as error:
        raise CalolabError(
            f"{path} is missing or damaged; run {study} again, or delete it"
        ) from error


def files_of(study: str, blocks: list[dict[str, Any]]) -> list[str]:
    """All that a results folder holds of a study, but for its models and its record."""
    shown = [f"tables/{study}_{name}.csv" for name in ("scale", "claims", "our_claims")]
    shown += [block["file"] for block in blocks if "file" in block]
    twins = [name[:-3] + ("tex" if name.endswith("csv") else "pdf") for name in shown]
    return sorted([*shown, *twins, f"studies/{study}.csv"])


@dataclass(frozen=True)
class Results:
    folder: Path
    origin: dict[str, Any]
    metrics: list[Metric]

    @property
    def preset(self) -> str:
        return self.origin["config"]["preset"]

    @property
    def studies(self) -> list[str]:
        return list(dict.fromkeys(metric.study for metric in self.metrics))

    def record(self, study: str) -> dict[str, Any]:
        """The study's `origin`, `claims`, `facts`, `blocks` of the page, `costs` and files."""
        return read_record(self.folder, study)

    def origin_of(self, study: str) -> dict[str, Any]:
        return self.origin if self.origin["format"] < 2 else self.record(study)["origin"]

    def is_simulated(self, study: str) -> bool:
        return any(f"/{study}/simulate/" in job for job in self.origin["jobs"])

    def simulated_events(self, study: str) -> str:
        """In all splits. A study with several training samples gives a count for each."""
        events = self.origin["config"][study]["events"]
        if isinstance(events, int):
            return f"{events:,}"
        samples = dict.fromkeys(m.sample for m in self.metrics if m.study == study)
        return " and ".join(f"{events[name]:,} {name}" for name in samples if name in events)


def read_results(folder: Path) -> Results:
    try:
        origin = read_json(folder / "provenance.json")
        if origin["format"] > FORMAT_VERSION:
            raise CalolabError(f"{folder} was written by a newer calolab; upgrade to read it")
        return Results(folder, origin, read_metrics(folder / "metrics.csv"))
    except OSError as error:
        raise CalolabError(
            f"{error.filename}: {error.strerror}; expected a results folder, such as results/quick"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise CalolabError(f"{folder}: provenance.json or metrics.csv is damaged") from error
