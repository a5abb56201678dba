"""Rejection and contamination against closed formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from calolab.studies.herd.evaluation import rejection
from calolab.studies.herd.evaluation.cosmic_spectra import working_points
from calolab.studies.herd.evaluation.metrics import cut_measures, passing
from calolab.studies.herd.evaluation.scores_by_band import Scored
from calolab.studies.herd.settings import Spectra

SPECTRA = Spectra(proton_index=2.7, electron_index=3.1, protons_per_electron=300, bins_per_decade=2)


def flux(low, high, index):
    return 100**index * (low ** (1 - index) - high ** (1 - index)) / (index - 1)


@pytest.fixture(scope="module")
def held_out():
    """Protons deposit a quarter. Scores are unit normals, 3 apart for `low` and 2 for `high`."""
    rng = np.random.default_rng(0)
    energy = 10 ** np.r_[rng.uniform(0, 2, 300_000), rng.uniform(2, 3, 60_000)]
    electron, noise = np.arange(len(energy)) % 2, rng.normal(size=len(energy))
    columns = {
        "electron": electron,
        "true_energy": energy,
        "deposit": energy * np.where(electron, 1, 0.25),
        "split": rng.integers(1, 3, len(energy)),
    }
    return Scored(columns, {"model": {"low": noise + 3 * electron, "high": noise + 2 * electron}})


@given(st.lists(st.integers(0, 20), min_size=1, max_size=200), st.sampled_from([0.9, 0.99]))
def test_the_cut_is_the_highest_that_keeps_enough(scores, efficiency):
    scores = np.array(scores, float)
    cut = rejection.cut_for(efficiency, scores)
    assert np.mean(scores >= cut) >= efficiency > np.mean(scores > cut)


def test_equal_weights_give_garwoods_interval():
    found = rejection.rejection(rejection.surviving_share(np.arange(1000) < 5, np.ones(1000)))
    expected = 1000 / np.array([5, 11.6683, 1.62349])
    assert [found.value, found.low, found.high] == pytest.approx(expected, rel=1e-4)


def test_no_survivor_gives_limits_and_never_infinity():
    survival = rejection.surviving_share(np.zeros(600, bool), np.ones(600))
    assert str(rejection.rejection(survival)) == "> 200"
    assert rejection.rejection(survival).value == pytest.approx(600 / np.log(20))
    assert str(rejection.contamination_pct(survival, protons=200, electrons_kept=1)) == "< 50"


def test_the_weighted_interval_covers_when_heavy_events_survive_most():
    rng, weights = np.random.default_rng(0), np.geomspace(1, 30, 400)
    chance = weights / 1000
    truth = np.average(chance, weights=weights)
    found = [rejection.surviving_share(rng.random(400) < chance, weights) for _ in range(300)]
    assert np.mean([np.nan_to_num(e.low) <= truth <= e.high for e in found]) >= 0.95


def test_weights_join_bands_of_unequal_size_into_one_spectrum(held_out):
    energy, electron = held_out.columns["true_energy"], held_out.electron
    weights = rejection.cosmic_weights(energy, electron, SPECTRA)
    for low, high in ((2, 7), (80, 130), (400, 900)):
        inside = (low < energy) & (energy < high)
        assert weights[inside & electron].sum() == pytest.approx(flux(low, high, 3.1), rel=0.03)
        assert weights[inside & ~electron].sum() == pytest.approx(
            300 * flux(low, high, 2.7), rel=0.03
        )


def test_a_sample_that_starts_inside_a_stratum_gets_only_its_own_flux():
    energy = 50 * 10 ** np.random.default_rng(0).random(20_000)
    weights = rejection.spectrum_weights(energy, 3.1)
    assert weights[energy < 56].sum() == pytest.approx(flux(50, 56, 3.1), rel=0.03)
    covered = rejection.coverage((10**1.5, 100), energy, energy, 3.1)
    assert covered == pytest.approx(flux(50, 100, 3.1) / flux(10**1.5, 100, 3.1), rel=0.01)


def test_working_points_equal_the_formulas_and_stop_where_protons_run_out(held_out):
    points = working_points(held_out, SPECTRA.model_copy(update={"bins_per_decade": 3}))
    assert max(point.deposit_gev[1] for point in points) == pytest.approx(10 ** (7 / 3))
    assert len(points) == 2 * 7
    for point in points:
        (low, high), efficiency = point.deposit_gev, point.target_pct / 100
        separation = 3 if low < 99 else 2  # by deposit, whatever the protons' true band
        survival = stats.norm.sf(separation - stats.norm.ppf(efficiency))
        protons = 300 * flux(4 * low, 4 * high, 2.7) * survival
        contamination = 100 * protons / (protons + efficiency * flux(low, high, 3.1))
        assert point.efficiency_pct == pytest.approx(point.target_pct, abs=1.5)
        assert point.rejection.value == pytest.approx(1 / survival, rel=0.25)
        assert point.contamination_pct.value == pytest.approx(contamination, rel=0.15)


def test_cuts_come_from_validation_electrons_alone(held_out):
    test = held_out.split("test")
    test = test.where(test.band == "low")
    shifted = Scored(test.columns, {"model": {"low": test.by_band["model"]["low"] - 1}})
    for sample, shift in ((test, 0), (shifted, 1)):
        rows = sample.columns | {
            "passed_90": passing("model", 90, sample, held_out.split("validation"))
        }
        found = {name: each.of(rows) for name, each in cut_measures().items() if each.needs in rows}
        margin = stats.norm.ppf(0.9) - shift
        assert found["efficiency_90_pct"].value == pytest.approx(
            100 * stats.norm.cdf(margin), abs=1
        )
        assert found["rejection_90"].value == pytest.approx(1 / stats.norm.sf(3 - margin), rel=0.15)
