"""The report's section on the models' results."""

from pathlib import Path
from typing import Any

from calolab.arrays import Array
from calolab.events.predictions import read_predictions
from calolab.jets import figures
from calolab.jets.evaluate import labelled
from calolab.jets.observables import LABELS
from calolab.jets.outcomes import AutoencoderOutcome, Card, Estimates, Rows, training_summary
from calolab.jets.present_autoencoders import present_autoencoders
from calolab.jets.settings import BASELINES, FLOOR
from calolab.report.classification import auc_difference
from calolab.report.curves import learning_curves
from calolab.report.intervals import Estimate, verdict
from calolab.report.metrics import read_metrics
from calolab.report.section import Cell, Section
from calolab.training.model_card import read_card

Scores = dict[str, dict[str, tuple[Array, Array]]]
"""Labels and scores, by sample and model."""

MEASURES = {
    "classifier_auc": "AUC of XGBoost on the observables",
    "hit_classifier_auc": "AUC of a network on the hits",
    "frechet": "Fréchet distance",
    "w1_median": "median W1",
    **{f"w1_{name}": f"W1 of {label}" for name, label in LABELS.items()},
    "copied_pct": "copies of training jets (%)",
    "nearest_train_distance": "median distance to the nearest training jet",
    "nearest_own_distance": "median distance to the nearest jet of the same sample",
}
TITLES = {
    "validation_auc": "best validation AUC",
    "auc": "test AUC",
    "loss": "training loss",
    "recon_loss": "reconstruction loss",
    "swd": "autoencoder's SWD",
    "generator_swd": "generator's SWD",
}


def best_validation(card: Card) -> dict[str, float]:
    return min(card["history"], key=lambda entry: entry["score"])


def counterparts(outcome: AutoencoderOutcome) -> dict[str, dict[str, Cell]]:
    """Our figures for each loss that the write-up quotes, which are all from its last epoch."""
    last = outcome.card["history"][-1]
    found: dict[str, dict[str, Cell]] = {
        "loss": {"ours, in training": last["train_loss"]},
        "recon_loss": {"ours, in training": last["train_recon"]},
    }
    # The VAE's loss is its reconstruction's and a small KL term.
    for cells in found.values():
        cells["ours, on test"] = outcome.estimate("recon_loss")
        cells["floor or baseline"] = outcome.estimate("mean_image_recon_loss")
    trained = {"swd": last.get("train_swd")}
    if outcome.generator_card:
        trained["generator_swd"] = outcome.generator_card["history"][-1]["train_loss"]
    for metric, value in trained.items():
        if value is not None:
            found[metric] = {
                "ours, in training": value,
                "ours, on test": outcome.estimate(metric),
                "floor or baseline": outcome.floor(metric),
            }
    return found


def published_rows(
    published: dict[str, dict[str, float]],
    taggers: dict[str, Card],
    outcomes: list[AutoencoderOutcome],
    estimates: Estimates,
) -> Rows:
    ours = {outcome.label: counterparts(outcome) for outcome in outcomes}
    for name, card in taggers.items():
        ours[name] = {
            "validation_auc": {"ours, in training": best_validation(card).get("validation_auc")},
            "auc": {
                "ours, on test": estimates["test", name, "auc"],
                "floor or baseline": estimates["test", "multiplicity", "auc"],
            },
        }
    return [
        {
            "model": model,
            "figure": title,
            "published": values[metric],
            **ours.get(model, {}).get(metric, {}),
        }
        for model, values in published.items()
        for metric, title in TITLES.items()
        if metric in values
    ]


def present_taggers(
    section: Section, scores: Scores, taggers: dict[str, Card], estimates: Estimates
) -> None:
    section.heading("Quark or gluon")
    areas: Rows = []
    paired: Rows = []
    for sample, models in scores.items():
        for name, (y, score) in models.items():
            row: dict[str, Cell] = {"sample": sample, "model": name}
            areas.append(
                row | {"labelled jets": len(y), "AUC": estimates.get((sample, name, "auc"))}
            )
            for baseline in BASELINES if name in taggers and len(y) else ():
                gain = auc_difference(y, score, models[baseline][1])
                paired.append({**row, "baseline": baseline, "difference": gain})
                paired[-1]["the model is"] = verdict(gain, "worse", "better")
    section.table(
        "tagging",
        "AUC on jets that no model has trained on. multiplicity is the number of hit pixels, "
        "track_multiplicity the number of tracks in the jet's cone, and ptd their pT dispersion.",
        areas,
    )
    if paired:
        section.table("paired", "Each network's AUC less a baseline's, on the same jets.", paired)
    section.figure("roc", "ROC curves on the test jets.", figures.roc_curves(scores["test"]))
    for name, card in taggers.items():
        best = best_validation(card)
        terms = {"loss": "cross-entropy"} | ({"auc": "AUC"} if "validation_auc" in best else {})
        inputs = (
            "standardised" if card["settings"]["standardise"] else "unscaled, as in the write-up"
        )
        section.figure(
            f"{name}_learning_curves",
            f"{name}: {training_summary(card)}. Its node features are {inputs}. The weights of "
            f"step {best['step']:,}, the best in validation, are kept.",
            learning_curves(card["history"], terms),
        )


def against_floor(ours: Estimate, floor: Estimate) -> str:
    """Intervals that do not overlap: a stricter test than 95%."""
    gap = Estimate(ours.value - floor.value, ours.low - floor.high, ours.high - floor.low)
    return verdict(gap, "lower", "higher")


def present_generators(section: Section, judged: dict[str, Path], estimates: Estimates) -> None:
    samples = {}
    for name, path in judged.items():
        rows = read_predictions(path)
        kept = rows["generated"] == (name != FLOOR)
        samples[name] = {column: values[kept] for column, values in rows.items()}
    samples = {"test jets": samples.pop(FLOOR), **samples}
    table: Rows = []
    for metric, title in MEASURES.items():
        floor = estimates["test", FLOOR, metric]
        table.append({"measure": title, "floor": floor})
        for name in list(samples)[1:]:
            ours = estimates["test", name, metric]
            table[-1] |= {name: ours, f"{name} is": against_floor(ours, floor)}

    section.heading("Are the generated jets like the data?")
    section.table(
        "generators",
        f"{len(samples['test jets']['generated']):,} generated jets against as many test jets. "
        "Generated pixels below the softest 1% of training hits are set to zero. The floor puts "
        "other jets of the data in the generator's place. W1 and Fréchet are in standard "
        "deviations of the test jets, and an AUC of 0.5 means that the samples cannot be told "
        "apart. A jet is a copy if its nearest training jet is three times nearer than the next. "
        "A small distance within a sample means collapse.",
        table,
    )
    section.figure(
        "generated_observables",
        "Observables of test and generated jets; the end bins hold the overflow.",
        figures.observable_histograms(samples),
    )
    section.figure(
        "generated_neighbours",
        "Distances between images of log(1 + E/GeV) in towers. Copies would pile up at zero on the "
        "left, and a collapsed generator's jets at zero on the right.",
        figures.neighbour_histograms(samples),
    )


def present(
    output: Path,
    metrics: Path,
    predictions: list[tuple[str, str, Path]],
    taggers: dict[str, Path],
    autoencoders: list[tuple[str, str, Path, Path, Path | None]],
    judged: list[tuple[str, Path]],
    published: dict[str, Any],
) -> None:
    """`autoencoders` lists sample, name, results, model file and the generator's model file."""
    estimates = {(m.sample, m.model, m.metric): m.estimate for m in read_metrics(metrics)}
    cards = {name: read_card(path) for name, path in taggers.items()}
    outcomes = [
        AutoencoderOutcome(
            sample, name, folder, read_card(own), read_card(second) if second else None, estimates
        )
        for sample, name, folder, own, second in autoencoders
    ]
    scores: Scores = {}
    for sample, model, path in predictions:
        scores.setdefault(sample, {})[model] = labelled(read_predictions(path))

    with Section(output, "jets") as section:
        section.heading("The write-up's numbers beside ours")
        section.table(
            "published",
            f"The published figures are {published['note']}. The baseline of a loss is the mean "
            "image's, and that of an AUC is the hit count's.",
            published_rows(published["metrics"], cards, outcomes, estimates),
        )
        present_taggers(section, scores, cards, estimates)
        if outcomes:
            present_autoencoders(section, outcomes)
        if judged:
            present_generators(section, dict(judged), estimates)
