"""The hit network as a quark/gluon tagger."""

from torch import Tensor, nn

from calolab.arrays import Array
from calolab.events.table import Events, EventTable
from calolab.jets import particles
from calolab.jets.settings import HIT_BRANCHES, Hitnet
from calolab.jets.subset import spread_over
from calolab.jets.tagger import Tagger
from calolab.nn.hit_tools import padded
from calolab.nn.hitnet import Description, HitEncoder, perceptron
from calolab.training.network import Batch


class Model(Tagger):
    settings: Hitnet

    def __init__(self, settings: Hitnet) -> None:
        super().__init__(settings)
        sizes = particles.HIT_FEATURES, particles.PAIR_FEATURES, particles.SUMMARY_FEATURES
        self.encoder = HitEncoder(settings, *sizes)
        self.head = nn.Sequential(
            nn.Dropout(settings.dropout), perceptron(3 * settings.width, 2 * settings.width, 2)
        )

    def inputs(self, events: Events) -> Batch:
        return padded(events, HIT_BRANCHES)

    def describe(self, hits: Batch) -> Description:
        return particles.describe(hits, self.settings.hits)

    def fit_preprocessing(self, table: EventTable, training_rows: Array) -> None:
        batches = table.batches(spread_over(training_rows), self.events_at_once)
        self.encoder.fit_scales(self.describe(self.batch_on_device(jets)) for jets in batches)

    def logits(self, hits: Batch) -> Tensor:
        _, jet = self.encoder(self.describe(hits))
        return self.head(jet)
