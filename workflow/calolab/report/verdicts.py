"""The four verdicts, and a claim's verdict from those of its comparisons."""

from collections.abc import Collection

VERDICTS = HOLDS, FAILS, OPEN, NOT_RUN = "holds", "does not hold", "not resolved", "not run"


def overall(verdicts: Collection[str]) -> str:
    """One failure settles a claim; it holds only if every comparison was run and holds."""
    return next((found for found in (FAILS, NOT_RUN, OPEN) if found in verdicts), HOLDS)
