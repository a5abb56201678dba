"""The hit network blended with trees on the richer features, as the paper's conclusion asks."""

import numpy as np

from calolab.events.cells import only_hits
from calolab.events.features import Features
from calolab.events.table import Events
from calolab.models.blend import DECIMALS, BlendModel
from calolab.studies.herd.features.paper_features import named_features
from calolab.studies.herd.models import hitnet
from calolab.studies.herd.settings import ELECTRON, Combined


class Model(BlendModel):
    settings: Combined
    network: hitnet.Model
    targets = (ELECTRON,)

    def features(self, events: Events, profile_radius_cm: float) -> Features:
        """Of the hits that the network sees."""
        seen = only_hits(events, events.hits["energy"] >= self.network.frame.threshold_gev)
        return named_features(seen, profile_radius_cm)

    def rounded(self, summary: Features, others: Features) -> Features:
        """All are of order one, and stored models were trained so."""
        return {k: v.astype(np.float64).round(DECIMALS) for k, v in (summary | others).items()}
