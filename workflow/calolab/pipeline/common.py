"""Jobs that every study plans in the same way."""

from collections.abc import Iterable, Sequence

from calolab.pipeline.plan import Job, Needs, Plan
from calolab.report.contenders import Contender, Error
from calolab.settings import Device, Training


def fetch_geant4(plan: Plan) -> Job:
    return plan.add(
        "geant4/fetch", "data", "calolab.simulation.installation:fetch", "datasets.json"
    )


def check_overlap(
    plan: Plan,
    study: str,
    training: Iterable[Job],
    external: Iterable[Job],
    by: Sequence[str] = ("cell", "energy"),
    lit: Sequence[str] = (),
) -> list[Job]:
    """A job that stops the run if users' files share events, where there is anything to compare."""
    own, others = (
        [(job.user_files[0].path.name, job) for job in jobs if job.user_files]
        for jobs in (training, external)
    )
    if not own or len(own + others) < 2:
        return []
    megabytes = sum(job.user_files[0].path.stat().st_size for _, job in own + others) / 1e6
    needs = Needs(minutes=0.2 + megabytes / 1000, basis="a minute for each GB, as a guess")
    call = "calolab.events.overlap:refuse_overlap"
    job = plan.add(
        "files/overlap",
        study,
        call,
        "counts.json",
        needs=needs,
        training=own,
        external=others,
        by=by,
        lit=lit,
    )
    return [job]


def model_module(study: str, architecture: str) -> str:
    return f"calolab.{study}.models.{architecture}"


def training_needs(settings: Training) -> Needs:
    asked = settings.resources
    return Needs(
        threads=settings.threads,
        memory_mb=asked.memory_mb,
        minutes=0.2 + settings.steps * settings.batch_size / asked.events_per_second / 60,
        gpus=asked.gpus,
        disk_mb=asked.disk_mb,
        basis=f"{asked.events_per_second:,g} events/s: {asked.basis}",
    )


def train_network(
    plan: Plan,
    study: str,
    label: str,
    settings: Training,
    tables: Sequence[Job],
    seed: int,
    device: Device,
) -> Job:
    return plan.add(
        f"{study}/train",
        label,
        "calolab.training.jobs:train",
        "model.safetensors",
        needs=training_needs(settings),
        loads=[model_module(study, settings.architecture)],
        study=study,
        settings=settings,
        tables=tables,
        seed=seed,
        device=device,
    )


def apply_network(
    plan: Plan,
    label: str,
    model: Job,
    tables: Sequence[Job],
    split: str | None,
    device: Device,
    needs: Needs | None = None,
) -> Job:
    """Predictions of a trained network for one split of a sample, or for all of it."""
    return plan.add(
        model.step.partition("/")[0] + "/predict",
        label,
        "calolab.training.jobs:predict",
        "predictions.parquet",
        needs=needs
        or Needs(
            memory_mb=model.needs.memory_mb // max(model.needs.gpus, 1),
            minutes=0.2 + model.needs.minutes * max(model.needs.gpus, 1) / 200,
            gpus=1,
            basis="a 200th of the training",
        ),
        loads=model.order["modules"],
        model=model,
        tables=tables,
        split=split,
        device=device,
    )


def plan_cost_figure(
    plan: Plan, study: str, metrics: Job, errors: Sequence[Error], contenders: Sequence[Contender]
) -> Job:
    return plan.add(
        f"{study}/present",
        "costs",
        "calolab.report.cost_figure:present",
        "section",
        study=study,
        errors=errors,
        contenders=contenders,
        metrics=metrics,
    )
