from calolab.studies.toy import events, settings

from calolab.models.trees import TreeModel


class Model(TreeModel):
    targets, features = settings.TARGETS, staticmethod(events.features)
