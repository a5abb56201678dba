"""Users' names for samples and models, made safe for file names and commands."""

import hashlib
import re


def slug(name: str) -> str:
    """Plain names stay as they are; others get a suffix that keeps them apart."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)[:60]
    return name if plain == name else f"{plain}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
