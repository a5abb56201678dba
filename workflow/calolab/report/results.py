"""A results folder, read back. It holds all that its page is made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calolab.errors import CalolabError
from calolab.files import read_json
from calolab.measures.metrics_file import Metric, read_metrics

FORMAT_VERSION = 2
"""Version 1 has no `studies/`, and one origin for all its studies."""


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
        """The study's `origin`, `claims`, `facts`, `blocks` of the page, `files` and `costs`."""
        if self.origin["format"] < 2:
            raise CalolabError(
                f"{self.folder} is from calolab 0.1.0, which kept no parts of its page; "
                "`calolab run` makes it anew"
            )
        return read_json(self.folder / f"studies/{study}.json")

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
