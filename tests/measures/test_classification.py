"""Classification metrics against scikit-learn and the textbook formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from calolab.measures import classification
from calolab.measures.ranks import roc_curve
from calolab.targets.evaluation import measures_of
from calolab.targets.settings import Classes

MEASURES = measures_of(Classes(name="", prefixed=False, label="y", names=("a", "b"), score="score"))


def sample(seed, size, decimals=1):
    rng = np.random.default_rng(seed)
    labels = np.r_[0, 0, 1, 1, rng.integers(2, size=size)]
    return labels, rng.normal(labels, 1).round(decimals)


@given(st.integers(0, 1000), st.integers(20, 200))
def test_values_equal_scikit_learn_with_tied_scores(seed, size):
    labels, scores = sample(seed, size)
    for name in ("accuracy", "precision", "recall"):
        ours, theirs = MEASURES[f"{name}_pct"], getattr(metrics, f"{name}_score")
        assert ours.of({"y": labels, "score": scores}).value == pytest.approx(
            100 * theirs(labels, scores > 0.5)
        )
    area = classification.auc(labels, scores).value
    assert area == pytest.approx(metrics.roc_auc_score(labels, scores))
    expected = metrics.roc_curve(labels, scores, drop_intermediate=False)[:2]
    np.testing.assert_allclose(roc_curve(labels, scores), expected)


def test_wilson_interval_equals_the_formula():
    share, n, z = 0.9, 50, 1.959964
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    expected = 100 * (share + z**2 / (2 * n) + np.array([-half, half])) / (1 + z**2 / n)
    found = classification.proportion_pct(np.arange(n) < 45)
    assert [found.low, found.high] == pytest.approx(expected)


def test_paired_interval_equals_delong_over_all_pairs():
    labels, first = sample(0, 120)
    second = first + np.random.default_rng(1).normal(size=len(first))
    wins = [np.heaviside(s[labels == 1, None] - s[labels == 0], 0.5) for s in (first, second)]
    pairs = wins[0] - wins[1]
    variance = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    found = classification.auc_difference(labels, first, second)
    assert found.value == pytest.approx(pairs.mean())
    assert found.high - found.value == pytest.approx(1.959964 * np.sqrt(variance))


def test_auc_interval_covers_the_true_area():
    true_area = 0.760250  # two unit normals one sigma apart: Phi(1 / sqrt(2))
    areas = [classification.auc(*sample(seed, 300, decimals=6)) for seed in range(300)]
    assert 0.91 < np.mean([area.low < true_area < area.high for area in areas]) < 0.99


def test_perfect_separation_of_few_events_is_not_certain():
    labels = np.arange(20) % 2
    area = classification.auc(labels, labels * 1.0)
    assert (area.value, area.low, area.high) == pytest.approx((1, 0.6915, 1), abs=1e-4)


def test_a_missing_class_gives_nan():
    labels, scores = np.zeros(5), np.zeros(5)
    assert np.isnan(classification.auc(labels, scores).value)
    assert np.isnan(MEASURES["precision_pct"].of({"y": labels, "score": scores}).value)
