"""Saying in one line which settings differ from the last run's."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from calolab.config import STUDIES, Config
from calolab.files import read_json_or, write_json
from calolab.paths import WORK
from calolab.pipeline.plan import Job

MOST_SHOWN = 6


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value, ensure_ascii=False)


class Changes:
    def __init__(self, config: Config, jobs: Iterable[Job]) -> None:
        self.name = config.name or config.preset
        self.path = WORK / ".cache" / f"last-{self.name}.json"
        settings = config.model_dump(mode="json", include={"seed", "device", *STUDIES})
        files = {str(file.path): file.checksum for job in jobs for file in job.user_files}
        self.now = {"settings": dict(_flatten(settings)), "files": files}

    def remember(self) -> None:
        """A run of one study leaves what is known of the others' files."""
        known = read_json_or(self.path, {}).get("files", {})
        files = {path: checksum for path, checksum in known.items() if Path(path).exists()}
        write_json(self.path, self.now | {"files": files | self.now["files"]})

    def line(self) -> str:
        if not (last := read_json_or(self.path, None)):
            return f"the first {self.name} run in this folder"
        before, after = last["settings"], self.now["settings"]
        files = self.now["files"]
        changed = [
            f"{key} {before.get(key, 'unset')} → {after.get(key, 'unset')}"
            for key in sorted(before | after)
            if before.get(key) != after.get(key)
        ]
        if not changed:  # a new glob explains its own files
            changed += [f"the new file {path}" for path in files if path not in last["files"]]
            gone = (path for path in last["files"] if not Path(path).exists())
            changed += [f"the missing file {path}" for path in gone]
        replaced = (path for path in files if last["files"].get(path, files[path]) != files[path])
        changed += [f"the content of {path}" for path in replaced]
        if not changed:
            return f"no setting has changed since the last {self.name} run"
        more = f", and {len(changed) - MOST_SHOWN} more" if len(changed) > MOST_SHOWN else ""
        return f"changed since the last {self.name} run: {'; '.join(changed[:MOST_SHOWN])}{more}"
