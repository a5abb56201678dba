from calolab.models.settings import GeneralModel
from calolab.settings import StudySettings
from calolab.targets.settings import Classes, Direction, Number

TARGETS = (
    Classes(name="width", label="kind", names=("narrow", "medium", "wide")),
    Number(name="energy", label="true_energy", typical=10),
    Direction(name="axis", labels=("px", "py", "pz")),
)


class Toy(StudySettings):
    models: dict[str, GeneralModel]
