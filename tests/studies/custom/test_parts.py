"""The general features, baselines and measures, against independent answers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from calolab.events.table import EventTable
from calolab.nn.hit_tools import padded
from calolab.studies.custom.features.shower import WEIGHTINGS, ShowerFinder
from calolab.studies.custom.features.table import features
from calolab.studies.custom.inputs.symmetries import transformed
from calolab.studies.custom.models import plain
from calolab.studies.custom.models.linear_start import fit_start
from calolab.studies.custom.report.events import traps
from calolab.studies.custom.study import steps_for
from calolab.targets.classes.measures import class_measures
from calolab.targets.numbers.figures import resolution_terms
from calolab.targets.settings import Classes
from studies.custom import toys


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    cells, truth = toys.showers(400)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("sample"))
        path = toys.write(folder / "f.root", events=toys.as_lists(cells) | truth)
        study = toys.prepared(files=path.name, hits=toys.LISTS)
        return study.survey, toys.events_of(study, path)


def places(events):
    return np.column_stack([events.hits[f"x{axis}"] for axis in range(3)])


def test_the_survey_finds_the_pitch_and_the_beam(sample):
    scales = sample[0].scales
    assert scales.pitch == pytest.approx([toys.PITCH_MM] * 3)
    assert scales.beam == pytest.approx([1, 0, 0], abs=0.03)


def test_the_axis_is_numpys_largest_eigenvector(sample):
    survey, events = sample
    axes = ShowerFinder(survey.scales)(padded(events, events.hits)).axes.numpy()
    for row in np.flatnonzero(events.columns["true_particle"] == 1)[:30]:
        event = events.take(np.array([row]))
        exact = np.linalg.eigh(np.cov(places(event).T, aweights=event.hits["energy"]))[1][:, -1]
        found = axes[row, WEIGHTINGS.index("energy")]
        assert found == pytest.approx(exact * np.sign(exact[0]), abs=1e-4)


@given(st.integers(0, 399), st.integers(0, 100))
def test_no_feature_depends_on_the_hits_order_or_on_other_events(sample, row, seed):
    survey, events = sample
    scales, alone = survey.scales.model_dump(), events.take(np.array([row]))
    order = np.random.default_rng(seed).permutation(alone.counts[0])
    shuffled = replace(alone, hits={name: values[order] for name, values in alone.hits.items()})
    one, other = features(shuffled, scales), features(events.take(np.array([seed, row])), scales)
    np.testing.assert_allclose(
        [v[0] for v in one.values()], [v[1] for v in other.values()], atol=5e-3
    )


def test_a_symmetry_moves_hits_and_directions_alike(sample):
    survey, events = sample
    moved = transformed(events, ["mirror_y", "rotate_z"], survey, np.random.default_rng(0))

    def along(some):
        vectors = np.column_stack([some.columns[f"true_direction_{axis}"] for axis in "xyz"])
        return ((places(some) - survey.scales.middle) * vectors[some.owner]).sum(axis=1)

    assert along(moved) == pytest.approx(along(events), abs=1e-3)
    assert moved.hits["x2"] == pytest.approx(events.hits["x2"])
    assert np.std(moved.columns["true_direction_x"]) > 0.6


def test_the_plain_energy_is_the_best_multiple_of_the_sum(sample):
    survey, events = sample
    found = plain.fit(EventTable([], [events]), survey.targets, survey.scales)(events)
    deposit, true = events.columns["deposit"], events.columns["true_energy"]
    ratios = (deposit / true)[events.columns["split"] == 0]
    tried = np.geomspace(0.5, 2, 2001) / np.median(ratios)
    best = tried[np.abs(tried[:, None] * ratios - 1).mean(axis=1).argmin()]
    assert found["energy"] == pytest.approx(best * deposit, rel=0.01)
    assert np.mean(found["particle"] == toys.PDG[events.columns["true_particle"]]) > 0.95


def test_the_linear_start_ignores_outliers_and_constants():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.normal(50, 3, 500), np.full(500, 7.0)])
    truth = (2 * inputs[:, :1] - 1) + 100 * (rng.random((500, 1)) < 0.1)
    assert fit_start(inputs, truth)[:, 0] == pytest.approx([2, 0, -1], abs=0.02)


def test_the_mean_auc_is_that_of_each_class_against_the_others():
    rng, target = np.random.default_rng(0), Classes(name="t", label="y", names=("a", "b", "c"))
    rows = {"y": (labels := rng.integers(3, size=600))}
    rows |= {f"t_{n}": rng.normal(labels == i, 1) for i, n in enumerate(target.names)}
    pairs = [
        (rows[f"t_{n}"][labels == i], rows[f"t_{n}"][labels != i]) for i, n in enumerate("abc")
    ]
    exact = np.mean([mannwhitneyu(a, b).statistic / len(a) / len(b) for a, b in pairs])
    found = class_measures(target)["auc"].of(rows)
    assert found.value == pytest.approx(exact)
    # Three independent AUCs of 0.76, each with Hanley and McNeil's error of 0.022.
    assert (found.high - found.low) / 3.92 == pytest.approx(0.022 / 3**0.5, rel=0.2)


def test_the_resolutions_terms():
    energy = np.geomspace(1, 100, 8)
    assert resolution_terms(energy, np.hypot(12 / energy**0.5, 0.7)) == pytest.approx((12, 0.7))


def test_each_trap_gets_a_line_only_where_it_applies(sample):
    survey, events = sample
    labels = events.columns
    assert list(traps(survey, labels)) == []
    (line,) = traps(
        survey, labels | {"deposit": labels["deposit"] * 100.0 ** labels["true_particle"]}
    )
    assert line.startswith("The total energy alone tells the particle 11 from the others")
    beams = np.array([2, 5, 10])[labels["event"] % 3] * (1 + 1e-7 * labels["deposit"] % 1e-6)
    (line,) = traps(survey, labels | {"true_energy": beams})
    assert line.startswith("energy takes only 3 fixed values")


def test_the_schedule_gives_few_events_many_passes_and_millions_one():
    passes = [64 * steps_for(events, 64) / events for events in (350, 14_000, 5_000_000)]
    assert passes == pytest.approx([40, 10, 1], rel=0.02)
