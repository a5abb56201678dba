"""A finished search, as tables of the report."""

from pathlib import Path
from typing import Any

from optuna.distributions import CategoricalDistribution

from calolab.report.sections.section import Section
from calolab.training.search import best_trial, read_trials

STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}


def _in_words(distribution: Any) -> str:
    if isinstance(distribution, CategoricalDistribution):
        return ", ".join(map(str, distribution.choices))
    return f"{distribution.low:g} to {distribution.high:g}{', log scale' * distribution.log}"


def searched_ranges(journal: Path | None) -> dict[str, str]:
    trials = read_trials(journal)
    return {k: _in_words(v) for k, v in trials[0].distributions.items()} if trials else {}


def trials_table(section: Section, name: str, journal: Path) -> None:
    trials = read_trials(journal)
    best = best_trial(trials)
    section.table(
        f"{name}_trials",
        f"The Optuna search for {name}. Trial 0 is the configured model, and the best trial's "
        "setting is the one trained. No trial sees a test event.",
        [
            {
                "trial": trial.number,
                **trial.params,
                "validations": len(trial.intermediate_values),
                "validation score": trial.value,
                "outcome": "best" if trial is best else STATES[trial.state.name],
            }
            for trial in trials
        ],
    )
