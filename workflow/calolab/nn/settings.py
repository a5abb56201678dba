"""The settings that `hitnet` has in every study. config/README.md explains each key."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from calolab.settings import Training


class HitNetwork(Training):
    architecture: Literal["hitnet"]
    hits: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    layers: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    mixed_precision: bool = False  # 16 bits cannot hold the distances between hits

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self
