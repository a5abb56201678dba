"""The shower's frame, the features in it, and moved showers, against plain geometry."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid

from calolab.nn.hit_tools import padded
from calolab.studies.herd.detector.cubes import CENTRES_CM, INDICES, PITCH_CM
from calolab.studies.herd.features.shower_frame import (
    CELL_CM3,
    FrameFinder,
    electron_like,
    principal_axis,
)
from calolab.studies.herd.features.zone_features import shape_features
from calolab.studies.herd.inputs.augmentation import draw_steps, moved
from calolab.studies.herd.simulation.beam import crossing
from studies.herd.toys import CUBES, showers
from support import make_events

FINDER = FrameFinder(threshold_mev=10)


def frame_of(events):
    return FINDER(**padded(events, ("cell", "energy")))


def cubes(*sites):
    return CUBES.query(np.array(sites) * PITCH_CM)[1].tolist()


def from_above(track_cubes, electron):
    """Straight down the middle: a faint track, then a shower that widens, of 8.42 GeV."""
    top = 10 - track_cubes
    track = [(0, 0, 10 - k) for k in range(track_cubes)]
    core = [(0, 0, top - k) for k in range(6)]
    halo = [(i, j, top - k) for k in (3, 4, 5) for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    energy = [0.03] * track_cubes + [0.3, 1.5, 3.0, 2.0, 1.0, 0.38] + [0.02] * 12
    hits = {"cell": [cubes(*track, *core, *halo)], "energy": [energy]}
    return make_events(hits, electron=[electron])


@given(st.integers(0, 10**6))
def test_the_axis_is_the_eigenvector(seed):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3))).Q
    covariance = torch.tensor(rotation @ np.diag([30, 20, 1]) @ rotation.T, dtype=torch.float32)
    assert abs(principal_axis(covariance[None])[0].numpy() @ rotation[:, 0]) > 1 - 1e-5


@given(st.integers(0, 10**6))
def test_entry_path_and_distances_are_those_of_the_axis(seed):
    events = showers(seed, [60])
    frame, position = frame_of(events), CENTRES_CM[events.hits["cell"]]
    entry, axis = frame.entry[0].double().numpy(), frame.axis[0].double().numpy()
    _, to_face, path = crossing(entry - 5 * axis, axis)
    assert (to_face, path) == pytest.approx((5, frame.path.item()), abs=2e-3)
    np.testing.assert_allclose(frame.depth[0], (position - entry) @ axis, atol=1e-3)
    radius = np.linalg.norm(np.cross(position - entry, axis), axis=1)
    np.testing.assert_allclose(frame.radius[0], radius, atol=1e-3)

    sites = INDICES[events.hits["cell"]]
    touching = np.abs(sites[:, None] - sites).sum(axis=2) == 1
    np.testing.assert_allclose(frame.beside[0].sum(1), touching @ events.hits["energy"], atol=1e-5)


def test_a_late_shower_gives_the_features_worked_by_hand():
    frame = frame_of(from_above(track_cubes=4, electron=0))
    found = {name: value.item() for name, value in shape_features(frame).items()}
    assert frame.axis[0].tolist() == pytest.approx([0, 0, -1], abs=1e-5)
    assert found["path"] == pytest.approx(73.2, abs=1e-3)
    assert np.sinh(found["start_at_10mev"]) == pytest.approx(1.5, abs=0.01)
    assert np.sinh(found["start_at_200mev"]) == pytest.approx(1.5 + 4 * 3.51, abs=0.01)
    assert np.expm1(found["hits"]) == pytest.approx(22, abs=1e-3)
    assert found["hottest"] == pytest.approx(3 / 8.54, abs=1e-5)
    assert np.exp(found["first_12cm_share"]) - 1e-3 == pytest.approx(3.5 * 0.03 / 8.54, rel=0.05)
    assert np.exp(found["isolated_hits"]) == pytest.approx(1e-3)


def test_the_expected_shower_holds_the_deposit_at_the_given_depth():
    depth, radius = torch.meshgrid(
        torch.arange(0, 90, 0.2), torch.arange(0, 60, 0.1), indexing="ij"
    )
    deposit, centre, length = torch.tensor([20.0, 17.0, 7.0])
    density = electron_like(deposit, depth, radius, centre, length) / CELL_CM3
    per_cm = trapezoid(2 * np.pi * radius * density, dx=0.1)
    assert trapezoid(per_cm, dx=0.2) == pytest.approx(20, rel=0.05)
    assert np.average(depth[:, 0], weights=per_cm) == pytest.approx(17, rel=0.03)


@pytest.mark.parametrize("spots", [[0], [1], [0, 1, 2, 0, 3000]])
def test_features_are_finite_for_any_number_of_hits(spots):
    found = torch.cat(list(shape_features(frame_of(showers(0, spots))).values()), dim=1)
    assert len(found) == len(spots)
    assert found.isfinite().all()


def test_an_electron_moves_along_its_face_and_a_proton_may_lose_its_track():
    rng, copies = np.random.default_rng(0), np.zeros(300, int)
    electron, proton = (
        draw_steps(from_above(*kind).take(copies), FINDER, rng) for kind in ((0, 1), (4, 0))
    )
    assert set(electron[:, 2]) == {0}
    assert electron.any(axis=1).mean() > 0.9
    assert {0, 1, 2, 3} <= set(proton[:, 2]) <= {0, 1, 2, 3, 4}


def test_moving_keeps_exactly_the_hits_that_stay_inside():
    events = showers(0, [80, 0, 80])
    steps = np.array([[7, -7, 0], [1, 1, 1], [0, 0, 9]])
    after, inside = moved(events, steps), set(map(tuple, INDICES))
    sites = map(tuple, INDICES[events.hits["cell"]] + steps[events.owner])
    hits = zip(events.owner, sites, events.hits["energy"], strict=True)
    expected = [hit for hit in hits if hit[1] in inside]
    sites = map(tuple, INDICES[after.hits["cell"]])
    assert list(zip(after.owner, sites, after.hits["energy"], strict=True)) == expected
    assert 0 < len(expected) < len(events.owner)
