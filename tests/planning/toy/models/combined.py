from calolab.studies.toy.models import xgboost

from calolab.models.blend import BlendModel


class Model(BlendModel, xgboost.Model):
    pass
