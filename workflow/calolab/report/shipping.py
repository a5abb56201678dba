"""Copying the models that calolab ships out of a run, each with a card made from that run."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from calolab.errors import CalolabError
from calolab.files import atomic, write_text
from calolab.report.results import Results
from calolab.training.model_card import read_card

MAX_BYTES = 10_000_000
JETS = "Pythia 8 quark and gluon jets with pile-up, through a parametrised detector response"


@dataclass(frozen=True)
class Shipped:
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


SHIPPED = (
    Shipped(
        "antineutron",
        "hitnet",
        "Estimates an anti-neutron's direction and momentum from the hits of one event.",
        "J/ψ → p π⁻ n̄ decays in a Geant4 model of the BESIII calorimeter",
        (
            "Another calorimeter than BESIII's, or momenta above 1.2 GeV/c.",
            "Events with no anti-neutron, or with other showers left in: it always answers.",
            "Another momentum spectrum, without a check: its momentum leans on that of this decay.",
            "Real events, without a check on labelled ones. The simulation was shaped on the real "
            "events that ViC's authors published, so a result on those is no independent test.",
        ),
    ),
    Shipped(
        "herd",
        "combined",
        "Gives the probability that a shower is an electron's and not a proton's.",
        "electrons and protons in equal numbers, in a Geant4 model of HERD's LYSO cubes alone",
        (
            "Another geometry, or true energies outside 1 GeV to 1 TeV.",
            "Photons and nuclei: it knows two classes, and always answers.",
            "As a probability in orbit, where protons far outnumber electrons.",
            "Flight data or HERD's own simulation, without a check: it has seen no surrounding "
            "material, noise or saturation.",
        ),
    ),
    Shipped(
        "jets",
        "hitnet",
        "Gives the probability that a jet image is a quark's and not a gluon's.",
        JETS,
        (
            "Other images than 125×125 pixels of tracks, ECAL and HCAL, or heavy-flavour jets.",
            "Another range of pT, amount of pile-up or parton shower, without a check.",
            "The ML4SCI files or real jets, without a check: their detector is not our response.",
        ),
    ),
    Shipped(
        "jets",
        "sparse_swd",
        "Generates sparse images of quark or gluon jets.",
        JETS,
        (
            "In place of a detector simulation: it imitates our parametrised response.",
            "A chosen pT or amount of pile-up: it repeats the mixture that it learnt.",
            "Rare jets, and correlations that the measures above do not test.",
        ),
    ),
)


def card(shipped: Shipped, run: Results) -> str:
    study, origin = shipped.study, run.origin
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


def cards_of(run: Results, files: list[str], target: Path) -> dict[Shipped, str]:
    """The shipped models among a run's `files`, once it is clear that they can go to `target`."""
    found = [shipped for shipped in SHIPPED if shipped.file in files]
    if not found:
        wanted = ", ".join(f"{shipped.study} {shipped.model}" for shipped in SHIPPED)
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


def ship(run: Results, cards: dict[Shipped, str], target: Path) -> None:
    for shipped, text in cards.items():
        with atomic(path := target / f"{shipped.name}.safetensors") as scratch:
            shutil.copyfile(run.folder / shipped.file, scratch)
        write_text(path.with_suffix(".md"), text)
        print(f"shipped {path}")
