import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from calolab.studies.antineutron.detector.crystals import corners_cm
from calolab.studies.antineutron.evaluation import metrics as measures
from calolab.studies.antineutron.simulation import decay

angle_pairs = st.tuples(st.floats(-np.pi, np.pi), st.floats(0, np.pi))


def test_decays_conserve_momentum_and_follow_phase_space():
    rng = np.random.default_rng(0)
    momenta = np.array([decay.draw_decay(rng) for _ in range(4000)])
    energies = np.hypot(np.linalg.norm(momenta, axis=2), decay.MASSES_GEV)
    np.testing.assert_allclose(momenta.sum(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(energies.sum(axis=1), 3.0969)

    # The PDG's kinematics review: the density in the p π⁻ mass is the product of two momenta.
    def breakup(parent, a, b):
        return np.sqrt(np.abs((parent**2 - (a + b) ** 2) * (parent**2 - (a - b) ** 2))) / (
            2 * parent
        )

    proton, pion, neutron = decay.MASSES_GEV
    masses = np.linspace(proton + pion, 3.0969 - neutron, 2000)
    density = breakup(masses, proton, pion) * breakup(3.0969, masses, neutron)
    cumulative = integrate.cumulative_trapezoid(density, masses, initial=0)
    drawn = np.sqrt(3.0969**2 + neutron**2 - 2 * 3.0969 * energies[:, 2])
    assert (
        stats.kstest(drawn, lambda m: np.interp(m, masses, cumulative / cumulative[-1])).pvalue
        > 0.01
    )
    cos_theta = momenta[:, :, 2] / np.linalg.norm(momenta, axis=2)
    assert (stats.kstest(cos_theta, stats.uniform(-1, 2).cdf).pvalue > 0.001).all()


@pytest.mark.parametrize("charge", [1, -1])
@pytest.mark.parametrize("momentum", [(0.5, 0.2, 0.1), (-0.2, 0.1, -0.5), (0.0, 0.12, 0.05)])
def test_impact_point_follows_the_lorentz_force(momentum, charge):
    size = np.linalg.norm(momentum)

    def motion(_, state):
        return [*state[3:], *charge * 0.00299792458 / size * np.cross(state[3:], [0, 0, 1])]

    def arrives(_, state):
        return max(np.hypot(*state[:2]) - 94, abs(state[2]) - 138.5)

    arrives.terminal = True
    start = [0, 0, 0, *np.divide(momentum, size)]
    path = integrate.solve_ivp(motion, (0, 1000), start, events=arrives, rtol=1e-8)
    found = decay.impact_point_cm(np.array(momentum), charge, 1.0)
    np.testing.assert_allclose(found, path.y_events[0][0, :3], atol=0.01)


def test_every_crystal_has_two_flat_parallel_faces():
    faces = corners_cm()
    normal = np.cross(faces[:, 0, 2] - faces[:, 0, 0], faces[:, 0, 3] - faces[:, 0, 1])
    normal /= np.linalg.norm(normal, axis=1, keepdims=True)
    depth = np.abs(np.einsum("cfkx,cx->cfk", faces - faces[:, :1, :1], normal))
    assert np.ptp(depth, axis=2).max() < 1e-3
    assert depth[:, 1].min() > 23.9
    assert depth[:, 1].max() < 28.1


@given(angle_pairs, angle_pairs)
def test_angular_bias_is_the_spherical_law_of_cosines(found, true):
    rows = dict(zip(("phi", "theta", "true_phi", "true_theta"), (*found, *true), strict=True))
    cosine = np.cos(found[1]) * np.cos(true[1])
    cosine += np.sin(found[1]) * np.sin(true[1]) * np.cos(found[0] - true[0])
    expected = np.degrees(np.arccos(np.clip(cosine, -1, 1)))
    assert measures.angular_bias_deg(rows) == pytest.approx(expected, abs=1e-5)


ROWS = {
    "true_phi": np.radians([179.0, 0, 0]),
    "true_theta": np.radians([90.0, 90, 90]),
    "true_momentum": np.array([0.5, 1.0, 0.8]),
    "phi": np.radians([-179.0, 10, 0]),
    "theta": np.radians([90.0, 90, 90]),
    "momentum": np.array([0.6, 0.5, 0.8]),
    "confidence": np.array([0.5, 0.1, 0.9]),
}


def test_errors_of_three_events_worked_out_on_paper():
    assert measures.angular_bias_deg(ROWS) == pytest.approx([2, 10, 0])
    assert measures.relative_error_pct(ROWS) == pytest.approx([20, 50, 0])
    share, mab, error = measures.mab_by_efficiency(ROWS)
    assert share == pytest.approx([1 / 3, 2 / 3, 1])
    assert mab == pytest.approx([0, 1, 4])
    assert error[2] == pytest.approx(stats.sem([0, 2, 10]))


def test_jpsi_mass_is_that_of_the_three_four_vectors():
    momenta = decay.draw_decay(np.random.default_rng(1))
    guess = momenta[2] + [0.1, -0.2, 0.05]
    rows = {}
    for prefix, (x, y, z) in (("true_", momenta[2]), ("", guess)):
        size = np.linalg.norm([x, y, z])
        values = {"phi": np.arctan2(y, x), "theta": np.arccos(z / size), "momentum": size}
        rows |= {prefix + name: np.array([value]) for name, value in values.items()}
    momenta[2] = guess
    energy = np.hypot(np.linalg.norm(momenta, axis=1), decay.MASSES_GEV).sum()
    expected = np.sqrt(energy**2 - (momenta.sum(axis=0) ** 2).sum())
    assert measures.jpsi_mass_gev(rows)[0] == pytest.approx(expected)
