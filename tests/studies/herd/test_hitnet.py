"""`hitnet` and `combined`, trained on toy showers and applied from their files."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from calolab.events.cells import only_hits
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable, write_events
from calolab.models import blend
from calolab.studies.herd.models.transformer import MIRRORED
from calolab.studies.herd.report.mistakes import compared
from calolab.studies.herd.settings import ELECTRON
from calolab.targets.objectives import objective_of
from calolab.training import jobs
from calolab.training.model_file import read_card, read_model
from calolab.training.network import seeded_network
from studies.herd.toys import OPTIONS, model_settings, scores, showers

MODELS = ("hitnet", "combined")
FEW = settings(max_examples=10)


def train_combined(output, network, events):
    trees = model_settings("combined", rounds=40, copies=1)
    blend.train(output, "herd", trees, OPTIONS, network, [events], 0, "cpu")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hitnet")
    write_events(folder / "events", [showers(0, np.random.default_rng(0).integers(4, 60, 600))])
    network = model_settings("hitnet", steps=60, warmup_steps=5, batch_size=32, validations=1)
    jobs.train(folder / "hitnet", "herd", network, [folder / "events"], 0, "cpu")
    train_combined(folder / "combined", folder / "hitnet", folder / "events")
    return folder


@pytest.fixture(scope="module", params=MODELS)
def logits(folder, request):
    """Of the hits alone."""
    scorer = read_model(folder / request.param).predict_events
    return lambda events: logit(scorer(replace(events, columns={}))["score"])


def with_hits(events, **hits):
    return replace(events, hits=events.hits | hits)


def test_it_learns(logits):
    unseen = showers(1, [40] * 200)
    assert np.mean((logits(unseen) > 0) == unseen.columns["electron"]) > 0.95


@FEW
@given(st.integers(0, 10**6))
def test_the_eight_reflections_change_nothing(logits, seed):
    events = showers(seed, [0, 1, 2, 3, 10, 40, 300])
    expected = logits(events)
    for image in MIRRORED[1:]:
        mirrored = with_hits(events, cell=image[events.hits["cell"]])
        np.testing.assert_allclose(logits(mirrored), expected, atol=1e-3)


@FEW
@given(st.integers(0, 10**6))
def test_hit_order_and_padding_change_nothing(logits, seed):
    events = showers(seed, [40, 0, 500, 1, 7])
    expected = logits(events)
    order = np.lexsort((np.random.default_rng(seed).random(len(events.owner)), events.owner))
    shuffled = with_hits(events, **{name: hits[order] for name, hits in events.hits.items()})
    np.testing.assert_allclose(logits(shuffled), expected, atol=1e-3)
    alone = [logits(events.take(np.array([row])))[0] for row in range(len(events))]
    np.testing.assert_allclose(alone, expected, atol=1e-3)
    assert np.isfinite(expected).all()


def test_hits_under_the_threshold_are_ignored_and_soft_ones_over_it_count(logits):
    events = showers(2, [400] * 4)
    soft = events.hits["energy"] < 0.1
    assert (events.sum(~soft) > 16).all()  # more than it attends to
    without = logits(only_hits(events, ~soft))
    faint, seen = (
        logits(with_hits(events, energy=np.where(soft, np.float32(gev), events.hits["energy"])))
        for gev in (0.009, 0.01)
    )
    np.testing.assert_allclose(faint, without, atol=1e-3)
    assert (np.abs(seen - without) > 1e-2).all()


def test_a_batch_in_which_no_shower_is_moved_can_be_trained_on():
    network = seeded_network("herd", model_settings("hitnet", shifted=0, jitter=0), 0, "cpu")
    events = showers(0, [0, 30])
    same = network.augment(events, np.random.default_rng(0))
    np.testing.assert_array_equal(same.hits["energy"], events.hits["energy"])
    assert network.loss(network.batch(same))["loss"].isfinite()


def test_the_combined_file_carries_the_network_and_tells_its_validation_loss(folder):
    table = EventTable([folder / "events"])
    events = table.take(rows_of(table, "validation"))
    inside = read_model(folder / "combined").network.predict_events(events)["score"]
    np.testing.assert_array_equal(inside, scores(folder / "hitnet", events))
    score, electron = scores(folder / "combined", events), events.columns["electron"]
    loss = -np.log(np.where(electron, score, 1 - score)).mean()
    told = read_card(folder / "combined")["validation"]["joined"]
    assert (told["events"], told["loss"]) == pytest.approx((len(events), loss), rel=1e-3)


def test_test_events_leave_no_trace_in_the_combined_file(folder, tmp_path):
    table = EventTable([folder / "events"])
    others = showers(3, [50] * 20)
    others.columns["split"][:] = 2
    kept = table.take(np.flatnonzero(table.column("split") < 2))
    write_events(tmp_path / "events", [Events.concatenate([kept, others])])
    train_combined(tmp_path / "combined", folder / "hitnet", tmp_path / "events")
    assert (tmp_path / "combined").read_bytes() == (folder / "combined").read_bytes()


def weights(both, electron):
    found = blend.blending_weights(
        objective_of(ELECTRON), *np.hsplit(both, 2), electron.astype(int)
    )
    return list(found.values())


def test_the_weights_are_a_logistic_regression_unless_events_are_few():
    rng = np.random.default_rng(0)
    both = rng.normal(0, 3, (40_000, 2))
    electron = rng.random(len(both)) < expit(both @ [0.9, 0.1] - 0.4)
    peer = LogisticRegression(alpha=1e-12).fit(both, electron)
    expected = [*peer.coef_[0], *peer.intercept_]
    assert weights(both, electron) == pytest.approx(expected, abs=0.005)
    separable = weights(np.array([[9.0, 7], [-8, -9]]), np.array([1, 0]))
    assert separable == pytest.approx([0.5, 0.5, 0], abs=0.01)


@pytest.mark.parametrize(
    ("only_ours", "only_theirs", "verdict"),
    # Of six disagreements, all fall one way with a chance of 1/32; of five, 1/16.
    [(0, 6, "better"), (6, 0, "worse"), (0, 5, "not resolved"), (0, 0, "not resolved")],
)
def test_mistakes_are_compared_event_by_event(only_ours, only_theirs, verdict):
    kinds = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [only_ours, only_theirs, 20, 500], axis=0)
    row = compared(*kinds.T.astype(bool))
    assert (row["shared"], row["the model is"]) == (20, verdict)
    assert row["ratio"].value == pytest.approx((20 + only_ours) / (20 + only_theirs))
