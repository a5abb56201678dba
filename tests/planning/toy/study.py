from calolab.studies.toy.settings import TARGETS, Toy

from calolab.planning.study import Study


class Description(Study):
    settings: Toy
    targets = TARGETS
    simulate, reader, features = "events:simulate", "events:Reader", "events:features"
