import numpy as np
import pytest
import vector

from calolab.studies.jets.detector.grid import CENTRE, PITCH, SIDE, hits_of
from calolab.studies.jets.evaluation.observables import LABELS, RINGS, measure


def test_observables_of_a_jet_that_is_worked_out_by_hand():
    image = np.zeros((2, 3, SIDE, SIDE), np.float32)
    image[0, 0, CENTRE, CENTRE], image[0, 0, CENTRE + 1, CENTRE], image[0, 0, 0, 0] = 3, 4, 9
    image[0, 1, CENTRE, CENTRE], image[0, 2, CENTRE + 6, CENTRE - 8] = 30, 10
    image[0, 1, 0, 0] = 5
    found = measure(hits_of(image))
    core = vector.obj(pt=30, eta=0, phi=0, mass=0)
    both = core + vector.obj(pt=10, eta=6 * PITCH, phi=-8 * PITCH, mass=0)
    expected = dict.fromkeys(RINGS, 0) | {
        "hit_count": 4,
        "track_count": 2,
        "track_sum": 16,
        "ecal_sum": 35,
        "hcal_sum": 10,
        "mass": both.mass,
        "pt": both.pt,
        "girth": 10 * PITCH / 4,
        "ptd": 5 / 7,
        "ring_1": 0.75,
        "ring_3": 0.25,
    }
    assert {name: values[0] for name, values in found.items()} == pytest.approx(expected)
    assert found.keys() == {*LABELS, "pt"}
    assert [values[1] for values in found.values()] == [0] * len(found)
