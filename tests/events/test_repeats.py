"""An event is found again, whatever its number, its rounding or its file."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from calolab.config import load_config
from calolab.events.cells import only_hits
from calolab.events.repeats import first_occurrences
from calolab.studies.jets.detector.grid import CHANNELS
from calolab.studies.jets.inputs.energyflow import responses
from support import make_events, reference_file


def random_events(seed, count, cells):
    rng = np.random.default_rng(seed)
    places = [np.sort(rng.choice(cells, rng.integers(9, 12), False)) for _ in range(count)]
    energies = [np.float32(0.01 + rng.exponential(0.1, len(own))) for own in places]
    return make_events({"cell": places, "energy": energies})


def first(*chunks):
    return first_occurrences(chunks, ["cell"], ["energy"]).tolist()


@given(st.integers(0, 1000), st.lists(st.integers(0, 19), min_size=1, max_size=30))
def test_a_copy_points_to_its_original(seed, rows):
    events = random_events(seed, 20, 7000)
    copies = events.take(np.array(rows))
    rounded = replace(copies, hits=copies.hits | {"energy": copies.hits["energy"].round(6) * 1.1})
    assert first(events, copies, rounded) == [*range(20), *rows, *rows]


def test_a_higher_threshold_hides_none():
    events = random_events(0, 50, 7000)
    softest = np.minimum.reduceat(events.hits["energy"], events.offsets[:-1])
    cut = only_hits(events, events.hits["energy"] > softest[events.owner])
    assert first(events, cut) == [*range(50)] * 2


def test_other_events_in_the_same_cells_are_no_repeats():
    assert first(random_events(0, 20_000, 12)) == [*range(20_000)]


def test_a_short_event_repeats_one_with_its_hits_and_labels_and_an_empty_one_none():
    cells, energies = [[1, 2]] * 4 + [[], []], [[1.0, 2]] * 3 + [[2.0, 4], [], []]
    labels = {"true_energy": [5.0, 5, 6, 5, 5, 5], "event": range(6)}
    assert first(make_events({"cell": cells, "energy": energies}, **labels)) == [0, 0, 2, 3, 4, 5]


def test_jets_of_rounded_particles_are_repeats():
    with np.load(reference_file("quark_gluon_top10.npz")) as file:
        particles = file["X"][:100].astype(np.float64)
    response = load_config({}).jets.response
    jets = [responses(block, response, seed=1) for block in (particles, particles.round(6))]
    assert first_occurrences(jets, ("ieta", "iphi"), CHANNELS).tolist() == [*range(100)] * 2
