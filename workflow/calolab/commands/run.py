"""`calolab run`: gather the user's settings, check them, and become Snakemake."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from calolab.config import STUDIES, known_study, load_config, merge, parse_assignment
from calolab.errors import CalolabError
from calolab.files import write_json
from calolab.paths import ROOT, WORK
from calolab.pipeline.fingerprints import digest
from calolab.yaml_files import read_config_file


def split_studies(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The studies among the words, and the words that are Snakemake's."""
    studies: list[str] = []
    others: list[str] = []
    for word in words:
        if word in STUDIES and not (others and others[-1] in ("-d", "--directory")):
            studies.append(word)
        elif not others and not word.startswith("-"):
            known_study(word)
        else:
            others.append(word)
    return studies, others


def launch(
    preset: str | None,
    config_files: Sequence[Path],
    assignments: Sequence[str],
    profile: str | None,
    words: Sequence[str],
) -> None:
    studies, flags = split_studies(words)
    overrides = merge(
        {"paths_from": str(Path.cwd())},
        *map(read_config_file, config_files),
        *map(parse_assignment, assignments),
        {"preset": preset} if preset else {},
        {"studies": studies} if studies else {},
    )
    load_config(overrides)

    peek = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("--directory", "-d", type=Path, default=Path())
    peek.add_argument("--cores", "-c", "--jobs", "-j", nargs="?", const="all")
    given, _ = peek.parse_known_args(flags)
    overrides_file = given.directory.absolute() / WORK / ".cache" / f"{digest(overrides)[:12]}.json"
    try:
        write_json(overrides_file, overrides)
    except OSError as error:
        raise CalolabError(f"cannot write in {given.directory.absolute()}: {error}") from error

    command = [sys.executable, "-m", "snakemake", "--configfile", str(overrides_file)]
    # Keys decide what is redone. With every input `ancient`, this turns Snakemake's own rules off.
    command += ["--rerun-triggers", "mtime"]
    if not any(re.fullmatch(r"--dry-?run|-[A-Za-z]*n[A-Za-z]*", flag) for flag in flags):
        command += ["--quiet", "reason", "host"]
    if profile:
        ours = ROOT / "workflow/profiles" / profile
        command += ["--profile", str(ours) if ours.is_dir() else profile]
    elif not given.cores:
        command += ["--cores", "all"]
    command += ["--snakefile", str(ROOT / "Snakefile"), "--rerun-incomplete"]
    os.execv(sys.executable, command + flags)
