import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.models.baselines import (
    cell_directions,
    centroid,
    cluster,
    neighbours,
)
from calolab.studies.antineutron.settings import MOMENTUM
from calolab.targets.directions.sphere import degrees_between, unit_vectors
from calolab.targets.objectives import objective_of
from support import make_events


def barrel(column, row=0):
    return int(grid.cell_at(np.array(8 * column), np.array(240 + 8 * row)))


def clustered(*events):
    return cluster(
        make_events(
            {
                "cell": [np.array(list(event), int) for event in events],
                "energy": [event.values() for event in events],
            }
        )
    )


def test_neighbours_touch_and_wrap_in_phi():
    around = {barrel(column % 120, row) for column in (-1, 0, 1) for row in (-1, 0, 1)}
    assert set(neighbours()[barrel(0)]) == around
    assert degrees_between(cell_directions()[:, None], cell_directions()[neighbours()]).max() < 6


def test_a_shower_on_the_seam_is_one_shower():
    found = clustered({barrel(0): 0.2, barrel(119): 0.2, barrel(60): 0.3})
    assert found["confidence"][0] == pytest.approx(0.4)
    assert abs(found["phi"][0]) == pytest.approx(np.pi, abs=0.01)


def test_connected_crystals_are_split_at_their_maxima():
    energies = [0.1, 0.3, 0.02, 0.01, 0.25, 0.2]
    found = clustered({barrel(10 + i): energy for i, energy in enumerate(energies)})
    assert found["confidence"][0] == pytest.approx(0.46)


patch = st.dictionaries(
    st.builds(barrel, st.integers(0, 7), st.integers(-3, 3)), st.just(None), max_size=25
)


@given(st.lists(patch, min_size=1, max_size=4).filter(any), st.randoms())
def test_clustering_equals_a_plain_climb(cell_sets, random):
    rng = np.random.default_rng(random.getrandbits(32))
    events = [{cell: rng.exponential() for cell in cells} for cells in cell_sets]
    found = clustered(*events)
    for i, event in enumerate(events):
        members = {}
        for cell in event:
            top = cell
            while (up := max(set(neighbours()[top]) & event.keys(), key=event.get)) != top:
                top = up
            members.setdefault(top, []).append(cell)
        best = max(members.values(), key=lambda cells: sum(map(event.get, cells)), default=[])
        expected = (
            sum(event[c] * cell_directions()[c] for c in best) if best else np.array([1, 0, 0])
        )
        assert degrees_between(unit_vectors(found["phi"][i], found["theta"][i]), expected) < 1e-6


def test_the_centroid_weighs_hits_by_their_energy():
    events = make_events({"cell": [[barrel(60), barrel(90)]], "energy": [[0.3, 0.1]]})
    first = np.arctan2(*cell_directions()[barrel(60), 1::-1])
    found = centroid(events, events.hits["energy"])
    assert found["phi"][0] == pytest.approx(first + np.arctan(1 / 3))


def test_no_constant_has_a_lower_relative_error():
    momentum = np.random.default_rng(0).uniform(0.1, 1.2, 500)
    errors = [np.abs(c / momentum - 1).mean() for c in np.linspace(0.1, 1.2, 1000)]
    objective = objective_of(MOMENTUM)
    best = objective.columns(objective.trivial(objective.truth({"true_momentum": momentum}))[None])
    assert np.abs(best["momentum"] / momentum - 1).mean() <= min(errors)
