"""Copying the models that calolab ships out of a run, each with a card made from that run."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from calolab.errors import CalolabError
from calolab.files import atomic, write_text
from calolab.report.results import Results
from calolab.training.model_file import read_card

MAX_BYTES = 10_000_000


@dataclass(frozen=True)
class ShippedModel:
    """A model that comes with calolab, and the words of its card."""

    study: str
    model: str
    task: str
    events: str
    limits: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.study}_{self.model}"

    @property
    def file(self) -> str:
        """Within a results folder."""
        return f"models/{self.study}/{self.model}.safetensors"


def card(shipped: ShippedModel, run: Results) -> str:
    study, origin = shipped.study, run.origin_of(shipped.study)
    rows = [m for m in run.metrics if (m.study, m.model) == (study, shipped.model)]
    if not rows:
        raise CalolabError(f"{run.folder / 'metrics.csv'} has no row for {study} {shipped.model}")
    held_back = sum(origin["config"][study]["splits"].values())
    parameters = read_card(run.folder / shipped.file)["parameters"]
    lines = [
        f"# {shipped.name}",
        "",
        f"{shipped.task} It has {parameters:,} parameters.",
        "",
        "## Training",
        "",
        f"Simulated events alone: {shipped.events}. The sample holds "
        f"{run.simulated_events(study)} events, of which {held_back:.0%} were kept for validation "
        f"and test. The run started from the preset `{run.preset}`, with seed "
        f"{origin['config']['seed']}, at commit `{origin['commit'] or 'unknown'}`.",
        "",
        "## Metrics",
        "",
        "From that run's `metrics.csv`, with 95% intervals, on events that it never trained on.",
        "",
        "| Sample | Metric | Value | Events |",
        "|---|---|---|---|",
        *(f"| `{m.sample}` | `{m.metric}` | {m.estimate} | {m.n:,} |" for m in rows),
        "",
        "## Where it does not apply",
        "",
        *(f"- {limit}" for limit in shipped.limits),
    ]
    return "\n".join(lines) + "\n"


def cards_of(
    run: Results, files: list[str], models: list[ShippedModel], target: Path
) -> dict[ShippedModel, str]:
    """The shipped models among a run's `files`, once it is clear that they can go to `target`."""
    found = [shipped for shipped in models if shipped.file in files]
    if not found:
        wanted = ", ".join(f"{shipped.study} {shipped.model}" for shipped in models)
        raise CalolabError(f"{run.folder} has none of the shipped models: {wanted}")
    for shipped in found:
        if not run.is_simulated(shipped.study):
            raise CalolabError(f"{shipped.name} learnt from {shipped.study}.files; ship none such")
    sizes = {path.stem: path.stat().st_size for path in target.glob("*.safetensors")}
    sizes |= {shipped.name: (run.folder / shipped.file).stat().st_size for shipped in found}
    if (total := sum(sizes.values())) > MAX_BYTES:
        raise CalolabError(
            f"the shipped models would take {total / 1e6:.1f} MB, over {MAX_BYTES / 1e6:g} MB"
        )
    return {shipped: card(shipped, run) for shipped in found}


def ship(run: Results, cards: dict[ShippedModel, str], target: Path) -> None:
    for shipped, text in cards.items():
        with atomic(path := target / f"{shipped.name}.safetensors") as scratch:
            shutil.copyfile(run.folder / shipped.file, scratch)
        write_text(path.with_suffix(".md"), text)
        print(f"shipped {path}")
