"""The report on the autoencoders and on what they generate."""

from typing import Any

import numpy as np

from calolab.measures.intervals import bootstrap, side_of_zero
from calolab.plotting.learning_curves import learning_curves
from calolab.plotting.style import GREY
from calolab.report.sections.section import Section
from calolab.studies.jets.evaluation.metrics import ERRORS
from calolab.studies.jets.report import figures
from calolab.studies.jets.report.autoencoder_results import (
    AutoencoderOutcome,
    Rows,
    training_summary,
)
from calolab.studies.jets.settings import CLASS_NAMES
from calolab.training.model_file import Card

SWD_TITLES = {"swd": "latents to N(0, I)", "generator_swd": "generated to encoded latents"}


def reconstruction_rows(outcomes: list[AutoencoderOutcome]) -> Rows:
    rows: Rows = []
    for outcome in outcomes:
        for metric, title in ERRORS.items():
            gain = bootstrap(outcome.errors[metric] - outcome.errors[f"mean_image_{metric}"])
            rows.append(
                {
                    "model": outcome.label,
                    "metric": title,
                    "rebuilt": outcome.estimate(metric),
                    "mean image": outcome.estimate(f"mean_image_{metric}"),
                    "difference": gain,
                    "the model is": side_of_zero(gain, "better", "worse"),
                }
            )
    return rows


def swd_rows(outcomes: list[AutoencoderOutcome]) -> Rows:
    rows: Rows = []
    for outcome in outcomes:
        draws = outcome.arrays("draws")
        rows += [
            {
                "model": outcome.label,
                "between": title,
                "SWD": outcome.estimate(metric),
                "floor": outcome.floor(metric),
                "less its floor": bootstrap(draws[metric] - draws[f"{metric}_floor"]),
            }
            for metric, title in SWD_TITLES.items()
            if metric in draws
        ]
    return rows


def curves(card: Card, terms: dict[str, str], floor: float | None) -> Any:
    """On logarithmic axes, with the floor in the last panel."""
    figure = learning_curves(card["history"], terms)
    for axis in figure.axes:
        axis.set_yscale("log")
    if floor is not None:
        figure.axes[-1].axhline(floor, linestyle=":", color=GREY, label="floor")
        figure.axes[-1].legend()
    return figure


def present_curves(section: Section, outcome: AutoencoderOutcome) -> None:
    sliced = "train_swd" in outcome.card["history"][0]
    terms = {"recon": ERRORS["recon_loss"]} | ({"swd": "SWD"} if sliced else {"kl": "mean KL"})
    section.figure(
        f"{outcome.label}_learning_curves",
        "Learning curves. The weights with the lowest validation loss are kept.",
        curves(outcome.card, terms, outcome.floor("swd").value if sliced else None),
    )
    if outcome.generator_card:
        section.figure(
            f"{outcome.label}_generator_learning_curve",
            "The generator's learning curve, with the autoencoder frozen.",
            curves(outcome.generator_card, {"loss": "SWD"}, outcome.floor("generator_swd").value),
        )


def present_digits(section: Section, outcome: AutoencoderOutcome) -> None:
    pictures = outcome.arrays("pictures")
    section.figure(
        f"{outcome.label}_reconstructions",
        "Test digits and their reconstructions. The digits are real: MNIST, by LeCun, Cortes and "
        "Burges.",
        figures.digit_rows([("input", pictures["inputs"]), ("rebuilt", pictures["rebuilt"])]),
    )
    if "generated" in pictures:
        section.figure(
            f"{outcome.label}_generated",
            "Digits generated from noise; none is picked.",
            figures.digit_rows([("", half) for half in np.split(pictures["generated"], 2)]),
        )


def present_jets(section: Section, outcome: AutoencoderOutcome) -> None:
    pictures = outcome.arrays("pictures")
    signed = outcome.card["settings"]["architecture"] == "swd"
    unit = "log(1 + E/100 GeV)" if signed else "scaled input"
    colours = " Blue pixels are negative." if signed else ""
    pairs = []
    for first in np.unique(pictures["labels"], return_index=True)[1][::-1]:
        name = CLASS_NAMES[pictures["labels"][first]]
        pairs += [(name, pictures["inputs"][first]), ("rebuilt", pictures["rebuilt"][first])]
    section.figure(
        f"{outcome.label}_reconstructions",
        f"The first test jet of each class, as the network sees it and rebuilds it.{colours}",
        figures.channel_images(pairs, unit, signed),
    )
    kinds = [kind for kind in ("input", "rebuilt", "generated") if f"mean_{kind}" in pictures]
    section.figure(
        f"{outcome.label}_average_jets",
        f"Average jets.{colours}",
        figures.channel_images([(k, pictures[f"mean_{k}"]) for k in kinds], unit, signed),
    )
    if "generated" in pictures:
        section.figure(
            f"{outcome.label}_generated",
            "Jets generated from noise, before any threshold; none is picked. Of all generated "
            f"pixel values, {outcome.estimate('negative_pixels_pct')}% are negative (blue).",
            figures.channel_images(
                [("generated", x) for x in pictures["generated"][:4]], unit, True
            ),
        )


def present_autoencoders(section: Section, outcomes: list[AutoencoderOutcome]) -> None:
    section.heading("Autoencoders")
    section.table(
        "reconstruction",
        "Errors on test images, beside those of answering every image with the mean training "
        "image, weighted as the loss is. Each model has its own loss, so rows do not compare. The "
        "centroid is that of the positive pixels of all channels.",
        reconstruction_rows(outcomes),
    )
    if rows := swd_rows(outcomes):
        section.table(
            "swd",
            "The SWD loss on test images, at the batch size of training. Its floor is the loss "
            "between two batches of one distribution. The intervals cover the draw of batches and "
            "directions from these images. Latents that are packed tightly have a small floor.",
            rows,
        )
    for outcome in outcomes:
        section.heading(f"The autoencoder {outcome.label}")
        section.paragraph(f"{training_summary(outcome.card)}.")
        present_curves(section, outcome)
        (present_digits if outcome.sample == "mnist" else present_jets)(section, outcome)
