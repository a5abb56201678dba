"""What a study's plan says of its figure of error against cost."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Error(NamedTuple):
    """A metric, drawn as its distance from the perfect value."""

    sample: str
    metric: str
    perfect: float
    label: str


class Contender(NamedTuple):
    """Its jobs are given as jobs, and arrive as their outputs."""

    sample: str
    name: str
    training: Sequence[Any]
    applying: Any
    events: int = 0
    """That `applying` handles, unless its output is a table of predictions."""
    minor: bool = False
