"""How a parent shares one channel's hits and energy out among its cells.

It fills one cell a turn, the hottest first, until no hit is left. A turn decides where, then how
many of the remaining hits, and then how much of the remaining energy. The last turn takes all
that remains, so counts and sums hold exactly.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from calolab.nn.hitnet import Standardiser, perceptron
from calolab.studies.jets.detector.grid import SIDE
from calolab.studies.jets.sparse_generation import logistic_mixture
from calolab.studies.jets.sparse_generation.logistic_mixture import Logistics
from calolab.studies.jets.sparse_generation.nested_grids import KERNELS, ORDER, PLACES, ZONES, Level

JET_FEATURES = 1 + ZONES * len(ORDER) * 2
BUDGET_FEATURES = 7
LEAST_SPREAD = 0.5
"""Of a standardised input: a cell that is seldom lit must not shout when it is."""
TINY = ROUNDING = 1e-3


class Scene(NamedTuple):
    """Some jets at one level. Energies are in units of each channel's typical excess."""

    grid: Tensor
    coarser: Tensor
    totals: Tensor  # (jets, parents, channels, 2)
    jet_features: Tensor  # (jets, JET_FEATURES)

    @classmethod
    def of(cls, grid: Tensor, coarser: Tensor, outline: Tensor, y: Tensor) -> Scene:
        features = torch.column_stack([outline.flatten(1).log1p(), y])
        return cls(grid, coarser, torch.cat([outline, coarser[:, :-1]], dim=1), features)


class View(NamedTuple):
    """What some parents know at their turn."""

    inputs: Tensor  # (N, inputs)
    budget: Tensor  # (N, BUDGET_FEATURES), which are also among the inputs
    local: Tensor  # (N, 25, local features)
    free: Tensor  # (N, 25)
    hits: Tensor  # (N,) still to share out
    excess: Tensor  # (N,) likewise
    bound: Tensor  # (N,): the excess of the last cell filled, which no later one passes


def rows_at(grid: Tensor, jet: Tensor, cells: Tensor) -> Tensor:
    """`grid[jet[:, None], cells]`, several times faster."""
    flat = (jet[:, None] * grid.shape[1] + cells).flatten()
    return grid.flatten(0, 1).index_select(0, flat).unflatten(0, cells.shape)


class Sharing(nn.Module):
    def __init__(self, level: Level, channel: int, width: int) -> None:
        super().__init__()
        self.level, self.channel, self.capacity = level, channel, level.capacity(channel)
        self.known = slice(level.channels.start, channel + 1)
        planes = (channel + 1 - level.channels.start) * (1 if level.side == SIDE else 2)
        local = len(KERNELS) * planes + 1
        inputs = level.window.shape[1] * planes + level.around.shape[1] * len(ORDER) * 2
        inputs += level.position.shape[1] + JET_FEATURES + BUDGET_FEATURES
        self.scale = Standardiser(inputs)
        self.trunk = perceptron(inputs, width, width).append(nn.SiLU())
        self.place_head = nn.Linear(width, PLACES + local)
        self.amount_trunk = nn.Linear(width + local + PLACES + BUDGET_FEATURES, width)
        self.count_head = nn.Linear(width, logistic_mixture.PARAMETERS)
        self.share_head = perceptron(width + 4, width // 2 + 1, logistic_mixture.PARAMETERS)

    def view(self, scene: Scene, jet: Tensor, parent: Tensor, seen: Tensor) -> View:
        """`seen` (N, window cells, channels, 2) holds what earlier turns have filled."""
        level, owns = self.level, self.level.owns[parent]
        placed = seen[:, :, self.channel].index_select(1, level.inner) * owns[..., None]
        filled = placed[..., 0] > 0
        free, total = owns & ~filled, scene.totals[jet, parent, self.channel]
        hits, excess = (total - placed.sum(dim=1)).clamp(min=TINY).unbind(dim=1)
        bound = torch.where(filled, placed[..., 1], total[:, 1:]).amin(dim=1).clamp(min=TINY)
        logs = [hits, excess, excess / hits, bound / excess, free.sum(1), 1 + filled.sum(1)]
        budget = torch.column_stack([torch.stack(logs, dim=1).log() / 2, hits == 1])

        planes = (1 + seen[:, :, self.known]).log_()  # log1p would take half of the sampling's time
        planes = planes[..., 0] + planes[..., 1] if level.side == SIDE else planes.flatten(2)
        near = F.linear(planes.transpose(1, 2).contiguous(), level.kernels)
        near = near.unflatten(2, (PLACES, len(KERNELS))).transpose(1, 2).flatten(2) / 2
        local = torch.cat([near, level.log_radius[parent, :, None]], dim=2)
        around = (1 + rows_at(scene.coarser, jet, level.around[parent]).flatten(1)).log_()
        parts = [planes.flatten(1), around, level.position[parent], scene.jet_features[jet], budget]
        return View(torch.cat(parts, dim=1), budget, local, free, hits, excess, bound)

    def places(self, view: View) -> tuple[Tensor, Tensor]:
        """The hidden state, and each place's logit: its own, plus a filter on its surroundings."""
        hidden = self.trunk(self.scale(view.inputs))
        own, weights = self.place_head(hidden).tensor_split([PLACES], dim=1)
        logits = own + (view.local * weights[:, None]).sum(dim=2)
        return hidden, logits.masked_fill(~view.free, -torch.inf)

    def counts(self, view: View, hidden: Tensor, place: Tensor) -> tuple[Tensor, Logistics]:
        """The hidden state given the place, and the distribution of the log of its hits."""
        local = view.local[torch.arange(len(place), device=place.device), place]
        given = torch.cat([hidden, local, F.one_hot(place, PLACES), view.budget], dim=1)
        hidden = F.silu(self.amount_trunk(given))
        guess = (view.hits / view.hits.minimum(view.free.sum(dim=1))).log()
        return hidden, Logistics.of(self.count_head(hidden), guess)

    def count_limits(self, view: View) -> tuple[Tensor, Tensor]:
        """The cell must hold its hits, and leave enough for the cooler cells that are needed."""
        least = (view.hits - self.capacity * (view.free.sum(dim=1) - 1)).clamp(min=1)
        later_cells = (view.excess / view.bound - ROUNDING).floor().clamp(min=0)
        return least, (view.hits - later_cells).clamp(max=self.capacity).maximum(least)

    def excess_range(self, view: View, count: Tensor) -> tuple[Tensor, Tensor]:
        """The least excess with which a cell is the hottest of those left, and the room above."""
        cells = (1 + view.hits - count).minimum(view.free.sum(dim=1))
        least = view.excess / cells
        return least, (view.bound.minimum(view.excess) - least).clamp(min=0)

    def shares(self, view: View, hidden: Tensor, count: Tensor) -> Logistics:
        """The distribution of the logit of how far up that range the cell lies."""
        least, room = self.excess_range(view, count)
        logs = torch.column_stack([count, 1 + view.hits - count, 1 + room / least]).log()
        given = torch.column_stack([hidden, logs, count / view.hits])
        return Logistics.of(self.share_head(given), torch.zeros_like(count))

    def replay(self, scene: Scene, turns: int) -> tuple[View, Tensor, Tensor]:
        """At most so many turns of finished jets: the view, the place and the amount of each."""
        level, amounts = self.level, scene.grid[:, :-1, self.channel]
        jet, cell = ((amounts[..., 0] > 0) & (level.parent_of >= 0)).nonzero().unbind(dim=1)
        order = amounts[jet, cell, 1].argsort(descending=True, stable=True)
        family, regroup = (jet * len(level.owns) + level.parent_of[cell])[order].sort(stable=True)
        jet, cell = jet[order[regroup]], cell[order[regroup]]
        parent = level.parent_of[cell]
        rank = torch.arange(len(jet), device=jet.device) - torch.searchsorted(family, family)
        clock = jet.new_full(scene.grid.shape[:2], -1)
        clock[jet, cell] = 2 * rank + level.colour[parent]

        # Hot parents and early turns are drawn more often. That biases nothing, as a view has both.
        weight = scene.totals[jet, parent, self.channel, 1].log1p() / 2 - rank.log1p()
        drawn = (weight + logistic_mixture.gumbel(weight)).topk(min(turns, len(jet))).indices
        jet, cell, parent = jet[drawn], cell[drawn], parent[drawn]
        window = level.window[parent]
        seen = rows_at(scene.grid, jet, window)
        earlier = rows_at(clock, jet, window) < clock[jet, cell, None]
        seen[:, :, self.channel] *= earlier[..., None]
        place = (level.cells[parent] == cell[:, None]).int().argmax(dim=1)
        return self.view(scene, jet, parent, seen), place, amounts[jet, cell]

    def fit_scale(self, inputs: Tensor) -> None:
        self.scale.fit(inputs)
        self.scale.spread.clamp_(min=LEAST_SPREAD)

    def surprise(self, scene: Scene, turns: int) -> Tensor:
        """The mean negative log-likelihood of a turn."""
        view, place, amount = self.replay(scene, turns)
        count, excess = amount.unbind(dim=1)
        hidden, logits = self.places(view)
        hidden, counts = self.counts(view, hidden, place)
        least, room = self.excess_range(view, count)
        share = ((excess - least) / (room + TINY**2)).logit(ROUNDING)
        known = self.shares(view, hidden, count).log_density(share) * (room > ROUNDING * least)
        known = known + counts.log_chance(count, *self.count_limits(view))
        return (F.cross_entropy(logits, place, reduction="sum") - known.sum()) / max(len(place), 1)

    def take_turn(self, scene: Scene, parents: Tensor) -> Tensor:
        """Of the rows (jet, parent), each fills a cell. Gives those that have hits left."""
        jet, parent = parents.unbind(dim=1)
        view = self.view(scene, jet, parent, rows_at(scene.grid, jet, self.level.window[parent]))
        hidden, logits = self.places(view)
        place = logistic_mixture.pick(logits)
        hidden, counts = self.counts(view, hidden, place)
        count = counts.sample_count(*self.count_limits(view))
        least, room = self.excess_range(view, count)
        excess = least + room * self.shares(view, hidden, count).sample().sigmoid()
        cell = self.level.cells[parent, place]
        scene.grid[jet, cell, self.channel] = torch.column_stack([count, excess])
        return parents[count < view.hits]

    def fill(self, scene: Scene) -> None:
        lit = (scene.totals[:, :, self.channel, 0] > 0) & self.level.owns.any(dim=1)
        teams = [(lit & (self.level.colour == colour)).nonzero() for colour in (0, 1)]
        while teams := [self.take_turn(scene, team) for team in teams if len(team)]:
            pass
