"""What the study's long jobs are expected to use, for a cluster's limits and a dry run."""

from calolab.herd.settings import Band, Combined, Model, Transformer, Xgboost
from calolab.pipeline.common import training_needs
from calolab.pipeline.plan import Needs

SECONDS_AN_EVENT = {"low": 0.066, "high": 0.92}
KB_AN_EVENT = {"low": 0.5, "high": 2.6}
PLAIN_SLOWDOWN = 1.5
TREE_EVENTS_PER_SECOND = 5e6  # events times rounds
RICH_TREE_EVENTS_PER_SECOND = 1e6
FEATURE_EVENTS_PER_SECOND = 23_000
COMBINED_EVENTS_PER_SECOND = 2000
PREDICTION_SPEED_UP = 3  # no backward pass


def simulation(band: Band, events: int, plain: bool) -> Needs:
    seconds, kb = SECONDS_AN_EVENT[band] * (PLAIN_SLOWDOWN if plain else 1), KB_AN_EVENT[band]
    return Needs(
        minutes=0.1 + events * seconds / 60,
        disk_mb=events * kb / 1000,
        basis=f"{seconds:.2g} s and {kb} kB an event, measured on an AMD EPYC core",
    )


def streaming(megabytes: float) -> Needs:
    """For converting so much ROOT, or taking its features."""
    basis = "a minute for 100 MB of ROOT, and its size again, as a guess"
    return Needs(minutes=0.1 + megabytes / 100, disk_mb=megabytes, basis=basis)


def training(model: Model, events: int) -> Needs:
    """For one trial or the final training, with the model as configured."""
    if isinstance(model, Xgboost):
        return Needs(
            threads=model.threads,
            memory_mb=2000 + events // 500,
            minutes=0.2 + events * model.rounds / TREE_EVENTS_PER_SECOND / 60,
            gpus=1,
            basis=f"{TREE_EVENTS_PER_SECOND:,.0f} events/s for each tree, as a guess",
        )
    if isinstance(model, Combined):
        rows = events * (1 + model.copies)
        seconds = 1 / COMBINED_EVENTS_PER_SECOND + model.rounds / RICH_TREE_EVENTS_PER_SECOND
        return Needs(
            threads=model.threads,
            memory_mb=3000 + rows // 400,
            minutes=0.2 + rows * seconds / 60,
            gpus=1,
            disk_mb=3,
            basis=f"{COMBINED_EVENTS_PER_SECOND:,.0f} events/s for the features, and "
            f"{RICH_TREE_EVENTS_PER_SECOND:,.0f} for each tree, as a guess",
        )
    if isinstance(model, Transformer) and not model.steps:
        model = model.model_copy(update={"steps": model.epochs * events // model.batch_size})
    return training_needs(model)


def prediction(model: Model, events: int) -> Needs:
    if isinstance(model, Xgboost):
        basis = f"{FEATURE_EVENTS_PER_SECOND:,.0f} events/s, measured for high-band features"
        return Needs(minutes=0.2 + events / FEATURE_EVENTS_PER_SECOND / 60, basis=basis)
    if isinstance(model, Combined):
        basis = f"{COMBINED_EVENTS_PER_SECOND:,.0f} events/s, as a guess"
        minutes = 0.2 + events / COMBINED_EVENTS_PER_SECOND / 60
        return Needs(memory_mb=3000, minutes=minutes, gpus=1, basis=basis)
    speed = PREDICTION_SPEED_UP * model.resources.events_per_second
    return Needs(
        memory_mb=model.resources.memory_mb,
        minutes=0.2 + events / speed / 60,
        gpus=1,
        basis=f"{PREDICTION_SPEED_UP} times the training's rate",
    )
