"""A results folder, read back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calolab.errors import CalolabError
from calolab.files import read_json
from calolab.report.metrics import Metric, read_metrics
from calolab.report.provenance import FORMAT_VERSION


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

    def is_simulated(self, study: str) -> bool:
        return any(f"/{study}/simulate/" in job for job in self.origin["jobs"])

    def simulated_events(self, study: str) -> str:
        """In all splits. A study with bands gives a count for each."""
        events = self.origin["config"][study]["events"]
        if isinstance(events, int):
            return f"{events:,}"
        samples = dict.fromkeys(m.sample for m in self.metrics if m.study == study)
        return " and ".join(f"{events[band]:,} {band}" for band in samples if band in events)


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
