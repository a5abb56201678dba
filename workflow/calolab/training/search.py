"""An Optuna search in synchronous waves, whose result does not depend on what finishes first.

Each trial is a job. It reads the journal of the waves before its own, and writes its outcome as
JSON. A `tell` job then adds the wave's outcomes, in order, to a new copy of the journal. No two
processes ever write to one file, so shared disks need no locks.
"""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from calolab.errors import CalolabError
from calolab.files import read_json, write_json
from calolab.seeds import derive
from calolab.training.settings import Range, Space, Strategy

STUDY_NAME = "search"
ShouldPrune = Callable[[Sequence[float]], bool]
"""Takes every validation score so far. Lower is better."""
Objective = Callable[[dict[str, Any], ShouldPrune], Sequence[float]]
"""Trains with these settings, and returns its validation scores; none if it failed."""

optuna.logging.set_verbosity(optuna.logging.WARNING)


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    def of(options: Range | Sequence[Any]) -> BaseDistribution:
        if not isinstance(options, Range):
            return CategoricalDistribution(options)
        if isinstance(options.low, int) and isinstance(options.high, int):
            return IntDistribution(options.low, options.high, options.log)
        return FloatDistribution(options.low, options.high, options.log)

    return {key: of(space[key]) for key in sorted(space)}


def _allows(options: Range | Sequence[Any], value: Any) -> bool:
    if isinstance(options, Range):
        whole = isinstance(options.low, int) and isinstance(options.high, int)
        inside = value is not None and options.low <= value <= options.high
        return inside and not (whole and value % 1)
    return value in options


def _open(journal: Path) -> optuna.Study:
    backend = JournalFileBackend(str(journal), JournalFileOpenLock(str(journal)))
    storage = JournalStorage(backend)
    if journal.stat().st_size:
        return optuna.load_study(study_name=STUDY_NAME, storage=storage)
    return optuna.create_study(study_name=STUDY_NAME, storage=storage)


def read_trials(journal: Path | None) -> list[FrozenTrial]:
    return _open(journal).trials if journal else []


def _ask(
    journal: Path | None, number: int, strategy: Strategy, settings: dict[str, Any], seed: int
) -> optuna.Trial:
    pruner = optuna.pruners.MedianPruner(2, n_warmup_steps=strategy.prune_after)
    study = optuna.create_study(pruner=pruner)
    study.add_trials(read_trials(journal))
    if strategy.scan:
        study.enqueue_trial(strategy.scan[number])
        return study.ask(_distributions(strategy.space))
    if not study.trials:  # the first trial is the configured model, as far as the space allows
        space = strategy.space
        study.enqueue_trial({k: settings[k] for k in space if _allows(space[k], settings[k])})
    # Ask for the wave's earlier trials too, so that the sampler steers clear of them.
    for asked in range(len(read_trials(journal)), number + 1):
        study.sampler = optuna.samplers.TPESampler(
            n_startup_trials=strategy.random_trials,
            constant_liar=True,
            seed=derive(seed, "trial", asked) % 2**32,  # one seed for all would repeat trials
        )
        trial = study.ask(_distributions(strategy.space))
    return trial


def run_trial(
    output: Path,
    objective: Objective,
    settings: dict[str, Any],
    strategy: Strategy,
    journal: Path | None,
    number: int,
    seed: int,
) -> None:
    trial = _ask(journal, number, strategy, settings, seed)
    print(f"trial {number}: {trial.params}", flush=True)
    reported, pruned = 0, False

    def should_prune(scores: Sequence[float]) -> bool:
        nonlocal reported, pruned
        for step in range(reported, len(scores)):  # several at once after a resumption
            trial.report(scores[step], step + 1)
        reported, pruned = len(scores), trial.should_prune()
        return pruned

    scores = list(objective(settings | trial.params, should_prune))
    state = "FAIL" if not scores else "PRUNED" if pruned else "COMPLETE"
    write_json(output, {"params": trial.params, "scores": scores, "state": state})


def tell(output: Path, strategy: Strategy, journal: Path | None, outcomes: list[Path]) -> None:
    """The job that closes a wave."""
    if journal:
        shutil.copyfile(journal, output)
    _open(output).add_trials(
        optuna.trial.create_trial(
            state=TrialState[outcome["state"]],
            params=outcome["params"],
            distributions=_distributions(strategy.space),
            value=min(outcome["scores"], default=None),
            intermediate_values=dict(enumerate(outcome["scores"], start=1)),
        )
        for outcome in map(read_json, outcomes)
    )


def best_trial(trials: Sequence[FrozenTrial]) -> FrozenTrial:
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    if not complete:
        raise CalolabError("every trial of the search failed to train; see its log")
    return min(complete, key=lambda trial: trial.values)


def best_settings(settings: dict[str, Any], journal: Path | None) -> dict[str, Any]:
    return settings | best_trial(read_trials(journal)).params if journal else settings
