"""The report's section on the models' results."""

from pathlib import Path
from typing import Any

import numpy as np

from calolab.antineutron import figures
from calolab.antineutron.measures import Predictions, angular_bias_deg, relative_error_pct
from calolab.antineutron.settings import SIMULATED_SAMPLES
from calolab.antineutron.wording import NOT_INDEPENDENT
from calolab.events.predictions import read_predictions
from calolab.events.splits import rows_of
from calolab.events.table import EventTable
from calolab.report.curves import learning_curves
from calolab.report.intervals import bootstrap, verdict
from calolab.report.metrics import Metric, read_metrics
from calolab.report.section import Cell, Section
from calolab.training.model_card import read_card

TITLES = {"mab_deg": "mAB (°)", "median_ab_deg": "median AB (°)", "mre_pct": "mRE (%)"}
COMPARISONS = (
    ("mAB (°)", "clustering", angular_bias_deg),
    ("mAB (°)", "centroid", angular_bias_deg),
    ("mRE (%)", "constant", relative_error_pct),
)
DISPLAYED_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.85, 0.97)
Rows = list[dict[str, Cell]]


def metric_rows(metrics: list[Metric], published: dict[str, dict[str, float]]) -> Rows:
    rows: dict[tuple[str, str], dict[str, Cell]] = {}
    for m in metrics:
        row = rows.setdefault(
            (m.sample, m.model), {"sample": m.sample, "model": m.model, "events": m.n}
        )
        if m.metric in TITLES:
            row[TITLES[m.metric]] = m.estimate
    for model, figures_in_paper in published.items():
        for metric, value in figures_in_paper.items():
            if ("test", model) in rows:
                rows["test", model][f"published {TITLES[metric]}"] = value
    return list(rows.values())


def paired_rows(samples: dict[str, dict[str, Predictions]], networks: list[str]) -> Rows:
    rows: Rows = []
    for sample, models in samples.items():
        for network in filter(models.__contains__, networks):
            for title, baseline, error in COMPARISONS:
                difference = bootstrap(error(models[network]) - error(models[baseline]))
                rows.append(
                    {
                        "sample": sample,
                        "model": network,
                        "metric": title,
                        "baseline": baseline,
                        "difference": difference,
                        "the model is": verdict(difference, "better", "worse"),
                    }
                )
    return rows


def present_network(
    section: Section,
    name: str,
    card: dict[str, Any],
    test: dict[str, Predictions],
    table: EventTable,
) -> None:
    rows, settings = test[name], card["settings"]
    section.heading(f"The network {name}")
    section.paragraph(
        f"{card['parameters']:,} parameters, trained from scratch for "
        f"{card['history'][-1]['step']:,} steps of {settings['batch_size']} events."
    )
    section.figure(
        f"{name}_learning_curves",
        "Learning curves. The weights with the lowest validation loss are kept.",
        learning_curves(
            card["history"], {"loss": "loss", "mab_deg": "mAB (°)", "mre_pct": "mRE (%)"}
        ),
    )
    section.figure(
        f"{name}_momentum",
        "Predicted against true momentum on the test events (the paper's Figure 9b).",
        figures.momentum_scatter(rows),
    )
    section.figure(
        f"{name}_jpsi_mass",
        "The J/ψ rebuilt with the predicted n̄ (the paper's Figure 9c); the dashed line is its true "
        "mass, and the end bins hold the overflow. The p π⁻ system comes from the label, so a "
        "constant momentum also gives a peak: only what is gained on the dotted curve is due to "
        "the predicted momentum.",
        figures.mass_peak(name, rows, test["constant"]["momentum"][0]),
    )
    by_bias = angular_bias_deg(rows).argsort()
    shown = by_bias[(np.array(DISPLAYED_QUANTILES) * len(by_bias)).astype(int)]
    section.figure(
        f"{name}_events",
        "Test events as particle images (the paper's Figure 10), at these percentiles of the "
        f"angular bias: {', '.join(f'{100 * q:.0f}' for q in DISPLAYED_QUANTILES)}. The white plus "
        "and its 10× box are the label, and the yellow ring is the prediction.",
        figures.event_displays(
            table.take(rows_of(table, "test")[shown]), {k: v[shown] for k, v in rows.items()}
        ),
    )


def present(
    output: Path,
    metrics: Path,
    predictions: list[tuple[str, str, Path]],
    models: dict[str, Path],
    test_table: list[Path],
    simulated: bool,
    published: dict[str, Any],
) -> None:
    samples: dict[str, dict[str, Predictions]] = {}
    for sample, model, path in predictions:
        samples.setdefault(sample, {})[model] = read_predictions(path)
    has_external = bool(samples.keys() - SIMULATED_SAMPLES)
    caveat = f" {NOT_INDEPENDENT}" if simulated and has_external else ""

    with Section(output, "antineutron") as section:
        section.heading("Direction and momentum")
        section.table(
            "metrics",
            "Mean angular bias (mAB) and mean relative error of the momentum (mRE). Clustering "
            "is the direction of the most energetic shower, and centroid that of all the energy. "
            f"The published figures are {published['note']}.{caveat}",
            metric_rows(read_metrics(metrics), published["metrics"]),
        )
        if models:
            section.table(
                "paired",
                f"Each network less each baseline, event by event.{caveat}",
                paired_rows(samples, list(models)),
            )
        test = samples["test"]
        section.figure(
            "efficiency",
            "mAB of the most confident test events, with 95% bands (the paper's Figure 9a). "
            "A baseline's confidence is the energy that it used.",
            figures.efficiency_curves({k: v for k, v in test.items() if "confidence" in v}),
        )
        for name, path in models.items():
            if name == "vic":
                present_network(section, name, read_card(path), test, EventTable(test_table))
