"""Names: users' own, made safe for files and commands, and those of a study's models."""

import hashlib
import re


def slug(name: str) -> str:
    """Plain names stay as they are; others get a suffix that keeps them apart."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)[:60]
    return name if plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def model_module(study: str, architecture: str) -> str:
    return f"calolab.studies.{study}.models.{architecture}"
