"""The report's part on one model: its settings, its search and how it learnt."""

from pathlib import Path
from typing import Any, NamedTuple

from calolab.herd import figures
from calolab.herd.scores import Scored
from calolab.report.curves import learning_curves
from calolab.report.section import Cell, Section
from calolab.training.search_report import searched_ranges, trials_table

SHOWN_SETTINGS = {
    "transformer": (
        "width heads layers lr patience epochs batch_size feedforward dropout max_hits mirror"
    ),
    "xgboost": "lr rounds max_depth min_child_weight subsample colsample_bytree reg_lambda",
}


class Trained(NamedTuple):
    card: dict[str, Any]
    journal: Path | None
    test: Scored


def settings_rows(bands: dict[str, Trained], published: dict[str, Any]) -> list[dict[str, Cell]]:
    first = next(iter(bands.values()))
    architecture, searched = first.card["settings"]["architecture"], searched_ranges(first.journal)
    return [
        {
            "setting": key,
            **{title: values.get(key) for title, values in published.get(architecture, {}).items()},
            "searched here": searched.get(key),
            **{f"used, {band}": trained.card["settings"][key] for band, trained in bands.items()},
        }
        for key in dict.fromkeys([*SHOWN_SETTINGS.get(architecture, "lr").split(), *searched])
    ]


def present_model(
    section: Section, name: str, bands: dict[str, Trained], published: dict[str, Any]
) -> None:
    cards = {band: trained.card for band, trained in bands.items()}
    is_forest = all("trees" in card for card in cards.values())
    section.heading(f"The model {name}")
    for band, card in cards.items():
        section.paragraph(
            f"In the {band} band: {card['trees']:,} trees with {card['parameters']:,} nodes."
            if is_forest
            else f"In the {band} band: {card['parameters']:,} parameters, trained for "
            f"{card['history'][-1]['step']:,} steps."
        )
    section.table(
        f"{name}_settings",
        "The paper gives no settings for XGBoost."
        if is_forest
        else "The paper's Tables 1 and 2, beside the search and the settings of this run.",
        settings_rows(bands, published["settings"]),
    )
    section.figure(
        f"{name}_scores",
        f"Scores of the test events{' (for the paper’s Figure 5)' * is_forest}. "
        "The dashed line is the cut at 0.5.",
        figures.score_distributions(name, {band: trained.test for band, trained in bands.items()}),
    )
    if is_forest:
        section.figure(
            f"{name}_importances",
            "Feature importances. The features are correlated, so a low one may still be useful.",
            figures.importances({band: card["gain"] for band, card in cards.items()}),
        )
    for band, trained in bands.items():
        terms = {"loss": "cross-entropy"} | ({} if is_forest else {"accuracy_pct": "accuracy (%)"})
        section.figure(
            f"{name}_{band}_learning_curves",
            f"Learning curves in the {band} band"
            + (", with one tree to a step" if is_forest else " (the paper's Figure 4)")
            + ". The model with the lowest validation loss is kept.",
            learning_curves(trained.card["history"], terms),
        )
        if trained.journal:
            trials_table(section, f"{name}_{band}", trained.journal)
