"""The jobs that show what `hitnet` adds to the paper's methods."""

from collections.abc import Mapping

from calolab.antineutron.settings import BASELINES, Antineutron
from calolab.pipeline.plan import Job, Plan


def plan_hitnet_sections(
    plan: Plan,
    study: Antineutron,
    trained: Mapping[str, tuple[Job, Job | None]],
    test_table: list[Job],
    predictions: list[tuple[str, str, Job]],
) -> list[Job]:
    """`trained` gives each model's file and search, and `predictions` sample, model and file."""
    ours = [name for name in trained if study.models[name].architecture == "hitnet"]
    headline = [n for n, m in study.models.items() if not m.tables or "III" in m.tables]
    sections = []
    for name in ours:
        model, journal = trained[name]
        stressed = plan.add(
            "antineutron/predict",
            f"{name}_stressed",
            "calolab.antineutron.hitnet_stress:stress",
            "predictions.parquet",
            loads=model.order["modules"],
            model=model,
            tables=test_table,
        )
        section = plan.add(
            "antineutron/present",
            name,
            "calolab.antineutron.hitnet_present:present",
            "section",
            name=name,
            model=model,
            journal=journal,
            predictions=[row for row in predictions if row[1] in (name, *BASELINES, *headline)],
            stressed=stressed,
            simulated=not study.files,
        )
        sections.append(section)
    return sections
