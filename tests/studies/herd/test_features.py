"""The batched features against the paper's equations, written out for one event."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calolab.events.features import features_in
from calolab.events.table import Events, EventTable, write_events
from calolab.studies.herd.detector.cubes import CENTRES_CM, INDICES
from calolab.studies.herd.features.paper_features import NAMES, paper_features
from studies.herd.toys import showers, write_feature_table
from support import make_events


def one_event(positions, energies, max_radius):
    if not len(energies):
        return [0.0] * 18
    centre = np.average(positions, axis=0, weights=energies)
    axis = np.linalg.svd((positions - centre) * np.sqrt(energies)[:, None])[2][0]
    distances = [np.linalg.norm(np.cross(x - centre, axis)) for x in positions]
    along = (positions - centre) @ axis
    if (
        sum(
            e * s * (d**2 + 1e-6 * s**2) for e, s, d in zip(energies, along, distances, strict=True)
        )
        < 0
    ):
        axis = -axis
    first = min(positions, key=lambda x: x @ axis)
    start = centre + axis * ((first - centre) @ axis)
    hits = [
        (e, axis @ (x - start), d) for x, e, d in zip(positions, energies, distances, strict=True)
    ]

    longitudinal = [sum(e * s**n for e, s, _ in hits) / sum(energies) for n in (1, 2, 3, 4)]
    lateral = [sum(e * d**n for e, _, d in hits) / sum(energies) for n in (1, 2, 3, 4)]
    core = [(e, s) for e, s, d in hits if d <= max_radius]
    step = max([3.0, *(s for _, s in core)]) / 10
    profile = [0.0] * 10
    for e, s in core:
        profile[min(int(s / step + 1e-7), 9)] += e / step
    return longitudinal + lateral + profile


@given(
    st.integers(0, 10**6), st.lists(st.integers(0, 120), min_size=1, max_size=6), st.floats(1, 30)
)
def test_features_equal_the_equations(seed, spots, radius):
    events = showers(seed, spots)
    found = paper_features(events, radius)
    for row in range(len(events)):
        hits = events.take(np.array([row])).hits
        expected = one_event(CENTRES_CM[hits["cell"]], hits["energy"].astype(float), radius)
        np.testing.assert_allclose(found[row], expected, rtol=1e-6, atol=1e-5)


def test_a_column_of_cubes_gives_the_features_worked_by_hand():
    column = [np.flatnonzero(((0, 0, z) == INDICES).all(axis=1))[0] for z in (5, 4, -5)]
    events = make_events({"cell": [column], "energy": [[2.0, 1.0, 1.0]]})
    found = dict(zip(NAMES, paper_features(events, 6)[0], strict=True))
    expected = dict.fromkeys(NAMES, 0.0)
    expected |= {f"longitudinal_{n}": (3.51**n + 35.1**n) / 4 for n in (1, 2, 3, 4)}
    expected |= {"profile_1": 2 / 3.51, "profile_2": 1 / 3.51, "profile_10": 1 / 3.51}
    assert found == pytest.approx(expected, abs=1e-6)


@given(st.integers(0, 10**6))
def test_the_order_of_hits_changes_nothing(seed):
    events = showers(seed, [3, 40, 0, 80])
    order = np.lexsort((np.random.default_rng(seed).random(len(events.owner)), events.owner))
    shuffled = Events(events.offsets, {k: v[order] for k, v in events.hits.items()}, {})
    np.testing.assert_allclose(paper_features(shuffled, 6), paper_features(events, 6), atol=1e-5)


def test_scrambling_every_label_leaves_the_feature_table_unchanged(tmp_path):
    events, rng = showers(0, [50] * 30), np.random.default_rng(0)
    scrambled = {name: rng.permutation(values) for name, values in events.columns.items()}
    found = []
    for columns in (events.columns, scrambled):
        write_events(tmp_path / "events", [Events(events.offsets, events.hits, columns)])
        write_feature_table(tmp_path / "features", tmp_path / "events")
        found.append(
            np.stack([*features_in(EventTable([tmp_path / "features"]).chunks[0]).values()], 1)
        )
    assert found[0].any(axis=0).all()
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("spots", [[], [0], [1], [0, 1, 0, 2, 0]])
def test_empty_and_one_hit_events_give_finite_features(spots):
    found = paper_features(showers(0, np.array(spots, int)), 6)
    assert found.shape == (len(spots), 18)
    assert np.isfinite(found).all()
