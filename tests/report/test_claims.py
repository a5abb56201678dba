"""Verdicts follow the results, by the stated rule."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from calolab.config import load_config
from calolab.events.predictions import write_predictions
from calolab.events.table import Events
from calolab.measures.classification import auc, auc_difference
from calolab.measures.differences import unpaired
from calolab.measures.intervals import Estimate, bootstrap
from calolab.measures.metrics_file import Metric
from calolab.measures.ranks import Ranking
from calolab.planning.published import study_claims
from calolab.report.results import read_results
from calolab.report.settings import Claim
from calolab.report.verdicts import Judge, judge_claims
from calolab.studies.antineutron.evaluation.metrics import AntineutronEvaluation
from calolab.studies.antineutron.settings import TARGETS
from calolab.targets.evaluation import evaluate
from report.toy_results import ROWS, toy_results
from support import STUDIES, read_csv

EVENTS = 400


def judged(errors, **claim):
    """`errors` has each model's error in each event."""
    rows = [Metric("s", "test", m, "error", bootstrap(e), len(e)) for m, e in errors.items()]
    claim = Claim(**{"claim": "", "model": "a", "metric": "error"} | claim)
    return Judge(rows, lambda _, model, __: errors.get(model)).judge(claim, {})


@pytest.fixture(scope="module")
def errors():
    """Hard events are hard for every model, so that only pairing tells the models apart."""
    rng = np.random.default_rng(1)
    shared, noise = rng.exponential(10, EVENTS), rng.normal(0, 0.5, (3, EVENTS))
    offsets = {"worse": 0.3, "better": -0.3, "alike": 0}
    others = {
        m: shared + by + e - e.mean() for (m, by), e in zip(offsets.items(), noise, strict=True)
    }
    return {"a": shared} | others


@pytest.mark.parametrize(
    ("against", "expected"),
    [
        (["worse"], "holds"),
        (["better"], "does not hold"),
        (["alike"], "not resolved"),
        (["absent"], "not run"),
        (["worse", "alike"], "not resolved"),
        (["worse", "absent"], "not run"),
        (["worse", "alike", "absent", "better"], "does not hold"),
    ],
)
def test_the_rule(errors, against, expected):
    found = judged(errors, against=against, below=0)
    assert found["verdict"] == expected
    assert found["lacks"] == ["absent"] * ("absent" in against)


def test_a_paired_interval_is_students_and_resolves_what_an_unpaired_one_cannot(errors):
    found = judged(errors, against=["worse"], below=0)["comparisons"][0]["estimate"]
    expected = stats.ttest_rel(errors["a"], errors["worse"]).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(expected, abs=0.005)
    assert unpaired(bootstrap(errors["a"]), bootstrap(errors["worse"]), ratio=False).high > 0


def test_a_ratio_is_of_the_means_and_meets_its_own_bound(errors):
    twice = errors | {"twice": 2 * errors["alike"]}
    for bound, expected in [(0.55, "holds"), (0.5, "not resolved"), (0.45, "does not hold")]:
        assert judged(twice, against=["twice"], ratio=True, below=bound)["verdict"] == expected
    assert judged(twice, against=["twice"], ratio=True, above=0.45)["verdict"] == "holds"


def test_a_gap_within_the_spread_of_seeds_is_not_resolved(errors):
    found = judged(errors, against=["worse"], below=0, seeds=["a", "better", "alike"])
    assert found["verdict"] == "not resolved"
    assert found["comparisons"][0]["estimate"]["high"] == pytest.approx(0.05, abs=0.01)


def test_aucs_are_paired_by_delongs_test():
    rng, labels = np.random.default_rng(0), np.arange(EVENTS) % 2
    scores = {"a": labels + rng.normal(size=EVENTS), "b": rng.normal(size=EVENTS)}
    rows = [Metric("s", "test", m, "auc", auc(labels, s), EVENTS) for m, s in scores.items()]
    claim = Claim(claim="", model="a", metric="auc", against=["b"], above=0)
    found = Judge(rows, lambda _, model, __: Ranking(labels, scores[model])).judge(claim, {})
    expected = auc_difference(labels, *scores.values())
    assert Estimate(**found["comparisons"][0]["estimate"]) == expected


@given(st.lists(st.floats(0.1, 100), min_size=6, max_size=6), st.booleans())
def test_an_unpaired_interval_covers_every_pair_of_values(numbers, ratio):
    a, b = sorted(numbers[:3]), sorted(numbers[3:])
    found = unpaired(Estimate(a[1], a[0], a[2]), Estimate(b[1], b[0], b[2]), ratio)
    every = [x / y if ratio else x - y for x in a for y in b]
    assert (found.low, found.high) == (min(every), max(every))


def antineutron_verdicts(folder, vic_deg, clustering_deg, slope):
    """Through the study's own jobs, from predictions that miss by about so many degrees."""
    rng, files = np.random.default_rng(2), []
    momentum = rng.uniform(0.3, 1.2, EVENTS)
    truth = {"true_phi": np.zeros(EVENTS), "true_theta": np.ones(EVENTS), "true_momentum": momentum}
    events = Events(np.zeros(EVENTS + 1, np.int64), {}, {"event": np.arange(EVENTS), **truth})
    for model, degrees in {"vic": vic_deg, "clustering": clustering_deg}.items():
        miss = np.radians(rng.uniform(0, 2 * degrees, EVENTS))
        found = {"phi": truth["true_phi"], "theta": 1 + miss, "confidence": -miss}
        found |= {"momentum": 0.1 + slope * momentum} if model == "vic" else {}
        write_predictions(folder / model, [(events, found)])
        files.append(("test", model, folder / model))
    inputs = (
        AntineutronEvaluation,
        {"study": "antineutron", "targets": TARGETS, "predictions": files},
    )
    evaluate(metrics := folder / "metrics.csv", *inputs)
    judge_claims(folder / "claims.json", study_claims("antineutron"), metrics, *inputs)
    return json.loads((folder / "claims.json").read_text())["theirs"]


def test_flipping_the_predictions_flips_the_papers_claims(tmp_path):
    beats, halves, confident, _, unbiased, *_ = antineutron_verdicts(tmp_path, 8, 20, slope=1)
    assert {claim["verdict"] for claim in (beats, halves, confident, unbiased)} == {"holds"}
    # The better half of errors that are uniform up to 16° has a mean of 4°.
    assert confident["comparisons"][0]["own"] == pytest.approx(4, abs=0.6)
    beats, halves, _, _, unbiased, *_ = antineutron_verdicts(tmp_path, 20, 8, slope=0.3)
    assert {claim["verdict"] for claim in (beats, halves, unbiased)} == {"does not hold"}
    assert unbiased["comparisons"][0]["estimate"]["value"] == pytest.approx(0.3)


def test_flipping_a_result_flips_the_verdict_in_the_table_and_on_the_page(tmp_path):
    flipped = ROWS | {"antineutron test vic mab_deg": (18, 17, 19)}
    for verdict, rows in {"holds": ROWS, "does not hold": flipped}.items():
        folder = toy_results(tmp_path / verdict, rows)
        first = read_csv(folder / "tables/antineutron_claims.csv")[0]
        assert (first["against"], first["verdict"]) == ("clustering", verdict)
        page = (folder / "report.html").read_text()
        assert f">{verdict}</span></div>\n<div><b>{first['claim']}" in page


def test_the_papers_have_at_least_15_claims_each_with_its_source():
    claims = [claim for study in STUDIES for claim in study_claims(study).theirs]
    assert len(claims) >= 15
    assert all(claim.where and claim.published for claim in claims)


def test_a_real_run_tests_every_claim_whose_models_it_has(smoke_run):
    """A claim that named a sample or a metric wrongly would stay `not run` for ever."""
    folder = smoke_run(*STUDIES) / "results/smoke"
    for study in STUDIES:
        models = {m["model"] for m in read_csv(folder / "metrics.csv") if m["study"] == study}
        verdicts = read_results(folder).record(study)["claims"]
        for claim in verdicts["theirs"] + verdicts["ours"]:
            assert not any(name in models or "sample" in name for name in claim["lacks"]), claim


def test_every_model_that_a_claim_names_is_in_the_paper_preset():
    config = load_config({"preset": "paper"})
    baselines = {"clustering", "constant", "lateral_cut", "multiplicity", "simulation"}
    for study in STUDIES:
        claims = study_claims(study)
        named = {
            name
            for claim in claims.theirs + claims.ours
            for name in [claim.model, *claim.seeds, *(rival.model for rival in claim.against)]
        }
        assert named - {None} - baselines <= getattr(config, study).models.keys()
