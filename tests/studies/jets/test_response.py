import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calolab.studies.jets.detector.grid import CENTRE, PITCH, TOWER, hits_of, images_of
from calolab.studies.jets.detector.response import Particles, bend, charge_of, jet_image
from studies.jets.samples import PERFECT, RESPONSE

TOWER_WIDTH = TOWER * PITCH
MID = TOWER_WIDTH / 2


def particles(*rows):
    return Particles(*np.array(rows, float).T)


def image(*rows, response=PERFECT, eta=MID, phi=MID, seed=0):
    return jet_image(particles(*rows), eta, phi, response, np.random.default_rng(seed))


def test_charges_are_pythias():
    pythia8mc = pytest.importorskip("pythia8mc")
    table = pythia8mc.Pythia("", False).particleData
    long_lived = [11, 13, 22, 130, 211, 310, 321, 2112, 2212, 3112, 3122, 3222, 3312, 3322, 3334]
    codes = long_lived + [-code for code in long_lived if table.hasAnti(code)]
    assert charge_of(np.array(codes)).tolist() == [table.charge(code) for code in codes]


def test_bending_is_where_a_stepped_track_meets_the_barrel():
    position, heading, step_m = 0j, 1 + 0j, 1e-4
    while abs(position) < 1.29:
        position += step_m * heading
        heading *= np.exp(-1j * step_m * 0.299792458 * 3.8 / 2.0)  # q v × B, with B along +z
    shifts = bend(particles((2.0, 0, 0, 211), (0.7, 0, 0, 211)), np.array([1, 1]), 3.8)
    assert shifts[0] == pytest.approx(np.angle(position), abs=1e-3)
    assert np.isnan(shifts[1])


def test_a_track_stays_straight_while_its_shower_bends():
    track, ecal, _ = image((10, MID, MID, -11))
    assert track[CENTRE, CENTRE] == pytest.approx(10, rel=1e-4)
    expected = -np.arcsin(0.3 * 3.8 * 1.29 / 20) / PITCH
    assert np.unravel_index(ecal.argmax(), ecal.shape) == (CENTRE, CENTRE + round(expected))


def test_a_photon_leaves_its_energy_in_the_ecal_alone():
    track, ecal, hcal = image((50, 1.2, MID, 22), eta=1.2)
    assert ecal.sum() == pytest.approx(50 * np.cosh(1.2), rel=0.01)
    assert not track.any()
    assert not hcal.any()


def test_a_neutrino_leaves_nothing():
    assert not image((50, MID, MID, -14)).any()


def test_resolutions_follow_the_settings():
    response = PERFECT.model_copy(update={"ecal_stochastic": 0.2})
    sums = [image((4, MID, MID, 22), response=response, seed=seed).sum() for seed in range(300)]
    assert np.mean(sums) == pytest.approx(4, rel=0.02)
    assert np.std(sums) == pytest.approx(0.2 * np.sqrt(4), rel=0.12)


def test_the_hottest_tower_near_the_axis_is_the_centre():
    near, far = (80, MID + 3 * TOWER_WIDTH, MID, 2112), (400, MID - 8 * TOWER_WIDTH, MID, 2112)
    _, ecal, hcal = planes = image(near, far)
    towers = hcal[::TOWER, ::TOWER]
    assert np.array_equal(hcal, np.kron(towers, np.ones((TOWER, TOWER), np.float32)))
    assert towers[12, 12] == towers[8:17, 8:17].max()
    assert towers[1, 12] == towers.max()
    assert 0.9 < (ecal + hcal).sum() / (80 * np.cosh(near[1]) + 400 * np.cosh(far[1])) < 1
    assert np.array_equal(images_of(hits_of(planes[None]))[0], planes)


@given(st.floats(-np.pi, np.pi), st.integers(-1, 1))
def test_a_jet_is_whole_at_any_azimuth(phi, turns):
    rows = [(30, 0.1, phi + 0.1 + 2 * np.pi * turns, 211), (20, 0, phi - 0.1, -211)]
    response = RESPONSE.model_copy(update={"track_efficiency": 1.0})
    planes = image(*rows, response=response, phi=phi)
    assert (planes >= 0).all()
    assert planes[0].sum() == pytest.approx(50, rel=0.05)
    assert np.ptp(np.nonzero(planes[0])[1]) in (11, 12)
