"""A monotonic map between each column of a sample and a unit Gaussian."""

import torch
from torch import Tensor, nn

KNOTS, REACH = 161, 4.0
STEP = 2 * REACH / (KNOTS - 1)


class NormalScores(nn.Module):
    """It keeps the quantiles at evenly spaced scores, so values never leave the sample's range."""

    quantiles: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("quantiles", torch.zeros(KNOTS, columns))

    def fit(self, values: Tensor) -> None:
        """To (N, columns), where NaN is a missing value."""
        levels = torch.special.ndtr(torch.linspace(-REACH, REACH, KNOTS, device=values.device))
        columns = [column.nanquantile(levels) for column in values.T]
        self.quantiles.copy_(torch.stack(columns, dim=1).nan_to_num())

    def ends(self, knot: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        knot = knot.clamp(0, KNOTS - 2)
        return knot, self.quantiles.gather(0, knot), self.quantiles.gather(0, knot + 1)

    def forward(self, values: Tensor) -> Tensor:
        """The scores; a missing value gets a random one."""
        above = torch.searchsorted(self.quantiles.T.contiguous(), values.T.contiguous()).T
        knot, low, high = self.ends(above - 1)
        along = ((values - low) / (high - low).clamp(min=1e-9)).clamp(0, 1)
        return torch.where(values.isnan(), torch.randn_like(values), (knot + along) * STEP - REACH)

    def values(self, scores: Tensor) -> Tensor:
        along = (scores.clamp(-REACH, REACH) + REACH) / STEP
        knot, low, high = self.ends(along.long())
        return low + (along - knot) * (high - low)
