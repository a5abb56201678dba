import awkward as ak
import numpy as np
import pytest
import uproot
import vector

from calolab.errors import CalolabError
from calolab.studies.jets.detector.response import Particles
from calolab.studies.jets.simulation import simulate
from studies.jets.samples import RESPONSE, STUDY
from support import make_events

COLLISIONS = STUDY.collisions.model_copy(update={"pileup_library": 20})


def shard(path, count):
    simulate.simulate(path, COLLISIONS, RESPONSE, seed=1, first=500, count=count)
    with uproot.open(path) as file:
        return file["jets"].arrays()


def test_a_shard_is_balanced_seeded_and_only_grows(tmp_path):
    jets = shard(tmp_path / "long.root", 60)
    assert shard(tmp_path / "short.root", 9).to_list() == jets[:9].to_list()
    assert jets.event.to_list() == list(range(500, 560))
    assert abs(np.sum(jets.y) - 30) <= 1
    assert np.min(jets.pt) > COLLISIONS.min_jet_pt_gev
    assert 450 < np.mean(jets.n_hit) < 950  # the ML4SCI images have some 700
    collisions, sizes = np.unique(jets.collision.to_numpy(), return_counts=True)
    assert np.median(sizes) <= 2 <= sizes.max()
    assert all(len(set(jets.y[jets.collision == number].to_list())) == 1 for number in collisions)


def test_near_particles_make_one_jet_and_the_cuts_hold():
    pt, eta, phi = [50, 40, 60, 90], [0.1, 0.3, 0, 2.2], [3.1, -3.1, 0, 1]
    given = vector.Array(
        [[{"pt": a, "eta": b, "phi": c, "mass": 0} for a, b, c in zip(pt, eta, phi, strict=True)]]
    )
    momenta = ak.zip({"px": given.px, "py": given.py, "pz": given.pz, "e": given.E})
    ((jet,),) = simulate.clustered(momenta, COLLISIONS)
    both = given[0, 0] + given[0, 1]
    assert jet == pytest.approx((both.pt, both.eta, both.phi, both.mass))
    partons = Particles(*np.array([[80, 80], [0.2, 0.2], [-3.0, 0], [21, 21]]))
    assert simulate.matched([jet], partons, 0.4) == [jet]
    assert simulate.matched([jet], partons, 0.1) == []


def test_pile_up_is_poisson_and_even_in_azimuth():
    library = make_events({"pt_gev": [[1.0]], "eta": [[1.0]], "phi": [[0.0]], "pdg": [[22]]})
    rng, nothing = np.random.default_rng(0), Particles(*np.zeros((4, 0)))
    drawn = [simulate.with_pileup(nothing, library, 20, rng) for _ in range(500)]
    counts = [len(particles.phi) for particles in drawn]
    assert (np.mean(counts), np.var(counts)) == pytest.approx((20, 20), rel=0.15)
    _, eta, phi, _ = map(np.concatenate, zip(*drawn, strict=True))
    assert max(abs(eta.mean()), abs(np.exp(1j * phi).mean())) < 0.03


def test_cuts_that_no_jet_passes_stop_the_job(monkeypatch):
    monkeypatch.setattr(simulate, "MAX_BARREN_BATCHES", 1)
    impossible = COLLISIONS.model_copy(update={"min_jet_pt_gev": 3000})
    with pytest.raises(CalolabError, match="no jet passed the cuts"):
        next(simulate.dijets(simulate.QUARK, impossible, seed=1))
