"""Which module applies each kind of model. Planning needs to know too, and imports none."""

WITH_TREES = ("xgboost", "combined")


def scoring_module(architecture: str) -> str:
    """It has `load_score(path, device)`, which gives a function from events to their scores."""
    inside = f"models.{architecture}" if architecture in WITH_TREES else "networks"
    return f"calolab.herd.{inside}"
