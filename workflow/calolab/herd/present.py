"""The report's section on the models' results."""

from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from calolab.herd import figures
from calolab.herd.cosmic import MIN_COVERAGE, MIN_EVENTS, working_points
from calolab.herd.mistakes import present_mistakes
from calolab.herd.present_model import Trained, present_model
from calolab.herd.rejection import EFFICIENCIES_PCT, PIVOT_GEV
from calolab.herd.scores import Predictions, Scored, read_scores
from calolab.herd.settings import Spectra
from calolab.report.accuracies import accuracy_difference
from calolab.report.classification import auc_difference
from calolab.report.intervals import verdict
from calolab.report.metrics import Metric, read_metrics
from calolab.report.section import Cell, Section
from calolab.training.model_card import read_card

PAPER_TITLES = {
    "accuracy_pct": "accuracy (%)",
    "precision_pct": "precision (%)",
    "recall_pct": "recall (%)",
    "auc": "AUC",
}
REJECTION_TITLES = {
    metric: title
    for percent in EFFICIENCIES_PCT
    for metric, title in (
        (f"rejection_{percent}", f"rejection, {percent}% cut"),
        (f"efficiency_{percent}_pct", f"efficiency (%), {percent}% cut"),
    )
}
Rows = list[dict[str, Cell]]


def metric_rows(metrics: list[Metric], titles: dict[str, str], published: dict[str, Any]) -> Rows:
    """`published` gives sample, model and metric; its rows follow ours for the same model."""
    ours: dict[tuple[str, str], dict[str, Cell]] = {}
    for m in metrics:
        about: dict[str, Cell] = {"sample": m.sample, "model": m.model, "events": m.n}
        if m.metric in titles:
            ours.setdefault((m.sample, m.model), about)[titles[m.metric]] = m.estimate
    rows = []
    for (sample, model), row in ours.items():
        rows.append(row)
        if theirs := published.get(sample, {}).get(model):
            about = {"sample": sample, "model": f"{model}, published"}
            rows.append(about | {titles[metric]: value for metric, value in theirs.items()})
    return rows


def paired_rows(samples: dict[str, Scored]) -> Rows:
    rows: Rows = []
    for name, sample in samples.items():
        for other, model in combinations(sample.by_band, 2):
            shared = sample.scored_by(model, other)
            if not len(shared):
                continue
            ours, theirs, electron = shared.scores(model), shared.scores(other), shared.electron
            accuracy = accuracy_difference(
                100.0 * ((ours > 0.5) == electron) - 100 * ((theirs > 0.5) == electron)
            )
            area = auc_difference(electron, ours, theirs)
            rows.append(
                {
                    "sample": name,
                    "model": model,
                    "less": other,
                    "events": len(shared),
                    "accuracy (points)": accuracy,
                    "accuracy is": verdict(accuracy, "worse", "better"),
                    "AUC": area if np.isfinite(area.value) else None,
                    "AUC is": verdict(area, "worse", "better"),
                }
            )
    return rows


def present_cosmic(section: Section, held_out: Scored, spectra: Spectra) -> None:
    section.heading("Under cosmic-ray spectra")
    section.paragraph(
        f"The bands are joined and reweighted to E^−{spectra.proton_index:g} for protons and "
        f"E^−{spectra.electron_index:g} for electrons, with {spectra.protons_per_electron:g} "
        f"protons to an electron at {PIVOT_GEV:g} GeV. An analysis sees only the deposited energy, "
        "so that chooses the bin and the band's model. A bin is shown if the sample's range of "
        f"true energies supplies {MIN_COVERAGE:.0%} of each species' flux in it, and it has at "
        f"least {MIN_EVENTS} validation electrons, test electrons and test protons."
    )
    if not (points := working_points(held_out, spectra)):
        section.paragraph("No bin qualifies at this sample size.")
        return
    section.figure(
        "against_deposit",
        "Proton rejection and the contamination left, with 95% intervals. An arrow starts at the "
        "95% limit of a bin in which no proton survives. Grey lines are the bins' edges.",
        figures.against_deposit(points, list(held_out.by_band)),
    )
    section.table(
        "against_deposit",
        "The same in numbers. Each bin's cut is set on its validation electrons, and the "
        "efficiency is what it keeps of the test electrons. Counts are of test events, unweighted.",
        [
            {
                "cut (%)": point.target_pct,
                "from (GeV)": point.deposit_gev[0],
                "to (GeV)": point.deposit_gev[1],
                "model": point.model,
                "electrons": point.electrons,
                "protons": point.protons,
                "survivors": point.survivors,
                "efficiency (%)": point.efficiency_pct,
                "rejection": point.rejection,
                "contamination (%)": point.contamination_pct,
            }
            for point in sorted(points, key=lambda point: point.target_pct)
        ],
    )


def present(
    output: Path,
    metrics: Path,
    predictions: Predictions,
    trained: list[tuple[str, list[str], Path, Path | None]],
    spectra: Spectra,
    published: dict[str, Any],
) -> None:
    """`trained` lists model, bands, model file and the search's journal."""
    (held_out, samples), measured = read_scores(predictions), read_metrics(metrics)
    models: dict[str, dict[str, Trained]] = {}
    for name, bands, file, journal in trained:
        tests = {band: samples[band] for band in bands}
        models.setdefault(name, {})[" and ".join(bands)] = Trained(read_card(file), journal, tests)

    with Section(output, "herd") as section:
        section.heading("Classification")
        section.table(
            "metrics",
            "The paper's Tables 3 and 4, on test events, with electrons as positives and a cut at "
            "0.5. The paper's models are trained for each band, and an event's true energy "
            "chooses between them; one hitnet, and one combined, serve all their bands. An event "
            "is left out where its band has no model. "
            f"The published figures are {published['note']}.",
            metric_rows(measured, PAPER_TITLES, published["metrics"]),
        )
        if models:
            caption = "Each model less each other one, on the same events."
            section.table("paired", caption, paired_rows(samples))
        section.table(
            "rejection",
            "Proton rejection in whole bands, with the spectra as generated. Each cut keeps the "
            "stated share of the band's validation electrons; the efficiency is what it keeps of "
            "the test electrons. Where no proton survives, the rejection is a 95% lower limit.",
            metric_rows(measured, REJECTION_TITLES, {}),
        )
        present_mistakes(section, samples, held_out.split("validation"))
        section.figure(
            "roc",
            "ROC curves. The axis starts at one proton of the sample.",
            figures.roc_curves(samples),
        )
        present_cosmic(section, held_out, spectra)
        for name, copies in models.items():
            present_model(section, name, copies, published)
