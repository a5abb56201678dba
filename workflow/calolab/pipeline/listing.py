"""What runs have put in a results folder: for each study and for the page, a key and checksums."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calolab.files import read_json_or
from calolab.pipeline.fingerprints import Fingerprints

LISTING, PAGE = ".files.json", "the page"


def read_listing(results: Path) -> dict[str, Any]:
    listing = read_json_or(results / LISTING, {})
    if isinstance(listing, list):  # version 1
        return {PAGE: {"key": "", "files": dict.fromkeys(listing)}}
    return listing


def listed(results: Path) -> list[str]:
    return [name for part in read_listing(results).values() for name in part["files"]]


def is_whole(results: Path) -> bool:
    """The page is listed last, so a folder that was half replaced is not."""
    return PAGE in read_listing(results) and all((results / n).exists() for n in listed(results))


def is_current(results: Path, keys: Mapping[str, str], fingerprints: Fingerprints) -> bool:
    """Whether these parts have these keys, and their files are as they were written."""
    listing = read_listing(results)
    return all(listing.get(part, {}).get("key") == key for part, key in keys.items()) and all(
        (results / name).is_file() and fingerprints.checksum(results / name) == checksum
        for part in keys
        for name, checksum in listing[part]["files"].items()
    )


def damaged_file(results: Path, study: str, fingerprints: Fingerprints) -> Path | None:
    """One of the two from which the page takes a study that a run leaves alone."""
    written = read_listing(results).get(study, {}).get("files", {})
    for name in (f"studies/{study}.json", f"studies/{study}.csv"):
        if not (path := results / name).is_file():
            return path
        if name in written:
            is_sound = fingerprints.checksum(path) == written[name]
        elif path.suffix == ".json":  # as in a copy of a reference
            is_sound = bool(read_json_or(path, None))
        else:
            is_sound = path.read_bytes().endswith(b"\n")
        if not is_sound:
            return path
    return None
