"""The search's planned jobs, run in this process on a formula."""

import math
import sys

import pytest
from pydantic import validate_call

from calolab.errors import CalolabError
from calolab.files import read_json, write_json
from calolab.pipeline.plan import Needs, Plan
from calolab.planning.searches import left_to_search, train_with_search
from calolab.training import search
from calolab.training.jobs import shortened
from calolab.training.settings import Search, Strategy

SPACE = {"lr": {"low": 1e-4, "high": 1.0, "log": True}, "depth": {"low": 1, "high": 6}}
SETTINGS = {"lr": 0.5, "depth": 9, "other": "kept"}


def loss(settings):
    return (math.log10(settings["lr"]) + 2) ** 2 + 0.1 * abs(settings["depth"] - 3)


def objective(settings, should_prune):
    scores = []
    while len(scores) < 6 and not (scores and should_prune(scores)):
        scores.append(loss(settings) + 1 / (1 + len(scores)))
    return scores


def trial(output, settings, journal, strategy, number):
    search.run_trial(output, objective, settings, Strategy(**strategy), journal, number, seed=1)


def train(output, settings, journal, training):
    write_json(output, search.best_settings(settings, journal))


def run(folder, monkeypatch, trials, wave, backwards=False, space=SPACE):
    """The trials in the journal, the setting that was trained, and the trials that had to run."""
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    plan, ran = Plan(), []
    settings = Search(space=space, trials=trials, wave=wave, random_trials=3, prune_after=2)
    model, journal = train_with_search(
        plan, "toy", "toy", __name__, settings, Needs(), None, settings=SETTINGS
    )

    def make(job):
        for earlier in job.after[:: -1 if backwards else 1]:
            if not earlier.output.exists():
                make(earlier)
        job.folder.mkdir(parents=True)
        module, _, name = job.order["call"].partition(":")
        arguments = job.order["arguments"]
        arguments["journal"] = arguments["journal"] and folder / arguments["journal"]
        validate_call(getattr(sys.modules[module], name))(job.output, **arguments)
        ran.extend([arguments["number"]] if name == "trial" else [])

    make(model)
    found = search.read_trials(journal.output)
    return (
        [(t.params, t.state.name, t.intermediate_values) for t in found],
        read_json(model.output),
        ran,
    )


@pytest.mark.parametrize("wave", [1, 2, 3, 4, 8])
def test_4_trials_extended_by_4_equal_8_in_any_order(tmp_path, monkeypatch, wave):
    run(tmp_path / "grown", monkeypatch, 4, wave)
    *grown, ran = run(tmp_path / "grown", monkeypatch, 8, wave)
    *at_once, _ = run(tmp_path / "at once", monkeypatch, 8, wave, backwards=True)
    assert ran == [4, 5, 6, 7]
    assert grown == at_once
    assert len({params["lr"] for params, *_ in grown[0]}) == 8


def test_the_search_prunes_and_its_best_setting_is_trained(tmp_path, monkeypatch):
    trials, trained, _ = run(tmp_path, monkeypatch, 24, 4)
    assert trials[0][0]["lr"] == 0.5  # as configured; depth 9 lies outside the space
    pruned = [scores for _, state, scores in trials if state == "PRUNED"]
    assert pruned
    assert all(2 <= len(scores) < 6 for scores in pruned)
    assert loss(trained) == min(loss(params) for params, *_ in trials) < 0.2
    assert trained["other"] == "kept"


def test_a_diverged_trial_is_recorded_and_never_chosen(tmp_path):
    strategy = Strategy(space=SPACE)
    search.run_trial(tmp_path / "0", lambda *_: [], SETTINGS, strategy, None, 0, seed=1)
    search.tell(tmp_path / "journal", strategy, None, [tmp_path / "0"])
    with pytest.raises(CalolabError, match="every trial"):
        search.best_settings(SETTINGS, tmp_path / "journal")


def test_a_users_value_wins_unless_they_also_give_its_range():
    settings = Search(space=SPACE, trials=4)
    assert list(left_to_search(settings, {"lr": 0.1}).space) == ["depth"]
    assert left_to_search(settings, {"lr": 0.1, "depth": 2}) is None
    assert "lr" in left_to_search(settings, {"lr": 0.1, "search": {"space": SPACE}}).space


def test_a_scan_tries_each_value_once(tmp_path, monkeypatch):
    rates = [0.3, 0.01, 0.001]
    trials, trained, _ = run(tmp_path, monkeypatch, 5, 2, space={"lr": rates})
    assert [params["lr"] for params, *_ in trials] == rates
    assert trained["lr"] == 0.01


def test_a_short_trial_keeps_the_shape_of_its_schedule():
    full = {"steps": 1000, "validations": 6, "warmup_steps": 50, "lr": 0.1}
    assert shortened(full, 1) == full
    assert shortened(full, 0.09) == {"steps": 90, "validations": 1, "warmup_steps": 30, "lr": 0.1}
