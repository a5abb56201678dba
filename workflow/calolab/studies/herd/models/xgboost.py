"""XGBoost on the paper's 18 features (its Section 3.2).

Trees see only the order of a feature's values, so the paper's scaling to [0, 1] is left out.
"""

from calolab.models.trees import TreeModel
from calolab.studies.herd.features.paper_features import named_features
from calolab.studies.herd.settings import ELECTRON, Xgboost


class Model(TreeModel):
    settings: Xgboost
    targets = (ELECTRON,)
    features = staticmethod(named_features)
