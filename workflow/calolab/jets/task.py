"""Jets in `calolab predict` and `calolab export`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calolab.apply.doubts import Doubt, OtherThreshold, Outside
from calolab.apply.task import ARRAYS, StudyTask
from calolab.arrays import Array
from calolab.errors import CalolabError
from calolab.events.checks import Source
from calolab.events.table import Events
from calolab.jets import convert, grid
from calolab.jets.settings import Jets
from calolab.jets.units import FormatError, in_unit

if TYPE_CHECKING:
    from calolab.training.network import Network


def _energy(jets: Events) -> Array:
    return jets.sum(grid.energies_of(jets).sum(axis=1))


def _track_share(jets: Events) -> Array:
    return jets.sum(jets.hits["track"] > 0) / jets.counts


class Task(StudyTask):
    study, shipped, branches = "jets", "hitnet", convert.HITS
    settings: Jets

    def read(self, path: Path) -> Iterator[Events]:
        study = self.settings
        return convert.read_raw(
            path, study.layout, study.unit_gev, study.response, self.seed, False
        )

    def read_arrays(self, given: Any, tell: Callable[[str], None]) -> Iterator[Events]:
        read = partial(convert.pixel_blocks, ARRAYS, super().read_arrays(given, tell))
        negative = 0
        try:
            for jets in in_unit(read, self.settings.unit_gev, 1.0):
                negative += int((grid.energies_of(jets) < 0).sum())
                yield jets
        except FormatError as fault:
            raise CalolabError(f"{ARRAYS}: {fault}") from fault
        if negative:
            tell(f"{ARRAYS}: {negative:,} negative pixel values were read as zero")

    def standard_hits(self, source: Source, raw: Events) -> Events:
        return convert.standard_hits(source, raw)

    def doubts(self) -> list[Doubt]:
        order = f"are its channels {', '.join(grid.CHANNELS)}, in that order?"
        return [
            OtherThreshold("ecal", 1000 * self.settings.response.ecal_threshold_gev),
            Outside("the image's energy in GeV", 60, 2000, _energy),
            Outside("the number of hit pixels", 100, 4000, lambda jets: jets.counts),
            Outside("the share of hit pixels with a track", 0, 0.35, _track_share, order),
        ]

    def made_up_hits(self, count: int, rng: np.random.Generator) -> dict[str, Array]:
        spread = rng.exponential(10, count)
        place = np.rint(grid.CENTRE + spread * rng.normal(size=(2, count))).clip(0, grid.SIDE - 1)
        gev = rng.exponential(size=(3, count)) / (1 + spread)
        gev *= rng.random((3, count)) < [[0.1], [1], [0.5]]
        energies = 250 * gev / (gev.sum() or 1) / (self.settings.unit_gev or 1)
        return dict(zip(self.branches.per_hit, (*place, *energies), strict=True))

    def network(self, model: Path) -> Network:
        from calolab.jets.tagger import Tagger

        if not isinstance(network := super().network(model), Tagger):
            raise CalolabError(
                f"{model} holds a {network.settings.architecture}, which rebuilds or generates "
                "images and tags no jet"
            )
        return network
