"""The blend of the hit network and of trees on its summary."""

from typing import Any

from calolab.arrays import Array
from calolab.events.features import Features
from calolab.events.table import Events
from calolab.models.blend import BlendModel, Weights, blended
from calolab.studies.custom.models import xgboost
from calolab.studies.custom.settings import SurveyedCombined
from calolab.targets.objective import Objective

ALONE = [{"network": share, "trees": 1 - share, "offset": 0.0} for share in (1.0, 0.0)]


class Model(BlendModel, xgboost.Model):
    settings: SurveyedCombined  # type: ignore[assignment]

    @staticmethod
    def features(events: Events, **_: Any) -> Features:  # type: ignore[override]
        """The network's summary holds them all."""
        return {}

    def weights_for(
        self, objective: Objective, network: Array, trees: Array, truth: Array
    ) -> Weights:
        """On the validation events it is never worse than either part."""
        choices = [super().weights_for(objective, network, trees, truth), *ALONE]
        return min(choices, key=lambda w: objective.losses(blended(w, network, trees), truth).sum())
