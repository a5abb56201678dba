"""The report's part on one model: its settings, its search and how it learnt."""

from pathlib import Path
from typing import Any, NamedTuple

from calolab.plotting.learning_curves import learning_curves
from calolab.report.sections.searches import searched_ranges, trials_table
from calolab.report.sections.section import Cell, Section
from calolab.studies.herd.evaluation.scores_by_band import Scored
from calolab.studies.herd.report import figures


class Trained(NamedTuple):
    card: dict[str, Any]
    journal: Path | None
    tests: dict[str, Scored]
    """Of each band that it learnt from."""


class Wording(NamedTuple):
    settings: str
    settings_caption: str
    curves: dict[str, str]
    curves_caption: str
    scores_note: str = ""


TREE_SETTINGS = "lr rounds max_depth min_child_weight subsample colsample_bytree reg_lambda"
LOSS, ACCURACY = {"loss": "cross-entropy"}, {"accuracy_pct": "accuracy (%)"}
LOWEST_KEPT = "The model with the lowest validation loss is kept."
WORDINGS = {
    "xgboost": Wording(
        TREE_SETTINGS,
        "The paper gives no settings for XGBoost.",
        LOSS,
        f", with one tree to a step. {LOWEST_KEPT}",
        " (for the paper’s Figure 5)",
    ),
    "transformer": Wording(
        "width heads layers lr patience epochs batch_size feedforward dropout max_hits mirror",
        "The paper's Tables 1 and 2, beside the search and the settings of this run.",
        LOSS | ACCURACY,
        f" (the paper's Figure 4). {LOWEST_KEPT}",
    ),
    "hitnet": Wording(
        "hits width heads layers lr steps batch_size weight_decay shifted jitter hit_loss",
        "The settings of the hit network, which is not in the paper.",
        {"cross_entropy": "cross-entropy", "brier": "Brier score"},
        ". Training events are moved towards the edges, which makes them harder. The model with "
        "the lowest validation Brier score, the mean of (score − label)², is kept.",
    ),
    "combined": Wording(
        f"network copies {TREE_SETTINGS}",
        "The network that is joined, and the settings of the trees on the richer features.",
        LOSS,
        f", of the trees alone, with one tree to a step. {LOWEST_KEPT}",
    ),
}
OTHER = Wording("lr", "The settings of this run.", LOSS | ACCURACY, f". {LOWEST_KEPT}")


def _where(bands: str) -> str:
    return f"the {bands} band{'s' * (' ' in bands)}"


def _size(card: dict[str, Any]) -> str:
    if "trees" not in card:
        return (
            f"{card['parameters']:,} parameters, trained for {card['history'][-1]['step']:,} steps"
        )
    in_network = card.get("network", {}).get("parameters", 0)
    forest = f"{card['trees']:,} trees with {card['parameters'] - in_network:,} nodes"
    return f"{forest} on {len(card['gain'])} features" + (
        f", and a network of {in_network:,} parameters" if in_network else ""
    )


def settings_rows(
    copies: dict[str, Trained], keys: list[str], published: dict[str, Any]
) -> list[dict[str, Cell]]:
    searched = searched_ranges(next(iter(copies.values())).journal)
    return [
        {
            "setting": key,
            **{title: values.get(key) for title, values in published.items()},
            "searched here": searched.get(key),
            **{f"used, {bands}": each.card["settings"][key] for bands, each in copies.items()},
        }
        for key in dict.fromkeys([*keys, *searched])
    ]


def present_parts(section: Section, name: str, card: dict[str, Any]) -> None:
    section.table(
        f"{name}_parts",
        "The two parts, on the validation events that weighed them. The joined logit is the "
        f"weighted sum of theirs, plus {card['weights']['offset']:.2f}.",
        [
            {"part": part, "weight": card["weights"].get(part)}
            | {"events": found["events"], "errors": found["errors"], "cross-entropy": found["loss"]}
            for part, found in card["validation"].items()
        ],
    )


def present_model(
    section: Section, name: str, copies: dict[str, Trained], published: dict[str, Any]
) -> None:
    """`copies` goes by the bands that each learnt from: "low", or "low and high"."""
    first = next(iter(copies.values())).card
    architecture = first["settings"]["architecture"]
    wording = WORDINGS.get(architecture, OTHER)
    section.heading(f"The model {name}")
    for bands, trained in copies.items():
        section.paragraph(f"In {_where(bands)}: {_size(trained.card)}.")
    theirs = published["settings"].get(architecture, {})
    rows = settings_rows(copies, wording.settings.split(), theirs)
    section.table(f"{name}_settings", wording.settings_caption, rows)
    if "weights" in first:
        present_parts(section, name, first)
    tests = {band: test for trained in copies.values() for band, test in trained.tests.items()}
    section.figure(
        f"{name}_scores",
        f"Scores of the test events{wording.scores_note}. The dashed line is the cut at 0.5.",
        figures.score_distributions(name, tests),
    )
    if "gain" in first:
        section.figure(
            f"{name}_importances",
            f"Feature importances, for at most {figures.MOST_FEATURES}. The features are "
            "correlated, so a low one may still be useful.",
            figures.importances({bands: each.card["gain"] for bands, each in copies.items()}),
        )
    for bands, trained in copies.items():
        label = name if len(trained.tests) > 1 else f"{name}_{bands}"
        section.figure(
            f"{label}_learning_curves",
            f"Learning curves in {_where(bands)}{wording.curves_caption}",
            learning_curves(trained.card["history"], wording.curves),
        )
        if trained.journal:
            trials_table(section, label, trained.journal)
