"""The settings of a hyperparameter search. config/README.md explains each key."""

from itertools import islice, product
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from calolab.settings import Settings, nearest

MOST_COMBINATIONS_CHECKED = 2000


class Range(Settings):
    """Whole numbers if both ends are written as such."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must not exceed high, and must be positive on a log scale")
        return self


Space = dict[str, Range | Annotated[list[int | float | str], Field(min_length=1)]]


class Strategy(Settings):
    """What decides the trials. Their number is not part of it, so more of them redo none."""

    space: Space
    wave: PositiveInt = 4
    random_trials: NonNegativeInt = 4
    prune_after: PositiveInt = 5
    trial_share: Annotated[float, Field(gt=0, le=1)] = 1.0

    @property
    def scan(self) -> list[dict[str, Any]]:
        """A space of one listed key needs no sampler: each value is tried once, in order."""
        (key, options), *others = self.space.items()
        return [] if others or isinstance(options, Range) else [{key: v} for v in options]


class Search(Strategy):
    trials: NonNegativeInt


class Searchable(Settings):
    """A model whose other keys may be searched."""

    search: Search | None = None

    @model_validator(mode="after")
    def _space_is_valid(self) -> Self:
        """Fail now, and not in some trial hours from now."""
        if self.search is None or not self.search.trials:
            return self
        fixed: dict[str, Any] = self.model_dump(exclude={"search"})
        extremes: dict[str, tuple[Any, ...]] = {}
        for key, options in self.search.space.items():
            if key not in fixed:
                raise ValueError(f"cannot search {key}; the nearest key is {nearest(key, fixed)}")
            ends = (options.low, options.high) if isinstance(options, Range) else ()
            if isinstance(fixed[key], int) and any(isinstance(end, float) for end in ends):
                raise ValueError(f"search.space.{key} needs whole numbers")
            extremes[key] = ends or tuple(options)
        # Together, since keys such as width and heads must suit each other.
        for values in islice(product(*extremes.values()), MOST_COMBINATIONS_CHECKED):
            tried = dict(zip(extremes, values, strict=True))
            try:
                self.model_validate(fixed | tried)
            except ValidationError as error:
                why = error.errors()[0]["msg"].removeprefix("Value error, ")
                shown = ", ".join(f"{key} {value}" for key, value in tried.items())
                raise ValueError(f"search.space allows {shown}: {why}") from None
        return self
