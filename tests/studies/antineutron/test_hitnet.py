import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from calolab.events.splits import SPLITS, rows_of
from calolab.events.table import Events, EventTable, offsets_of, write_events
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.evaluation.readout_changes import CONDITIONS
from calolab.studies.antineutron.inputs.augmentation import disturb
from calolab.studies.antineutron.inputs.hit_features import CELL_FRAMES
from calolab.targets.directions.head import Votes
from calolab.targets.directions.sphere import angles, degrees_between, unit_vectors
from calolab.training import jobs
from calolab.training.model_file import read_model
from studies.antineutron.toys import measured

SETTINGS = {
    "architecture": "hitnet",
    "hits": 8,
    "width": 16,
    "heads": 2,
    "layers": 1,
    "disturbed_share": 0,
    "momentum_weight": 4,
    "lr": 0.01,
    "steps": 200,
    "batch_size": 32,
    "validations": 1,
}
DIRECTIONS = CELL_FRAMES[:, 2]


def cells_towards(directions):
    return (directions @ DIRECTIONS.T).argmax(axis=1)


def showers(count, seed):
    """Hits around a direction, whose energies follow the momentum, among some noise."""
    rng = np.random.default_rng(seed)
    true, momentum = DIRECTIONS[rng.integers(grid.CELLS, size=count)], rng.uniform(0.2, 1.2, count)
    cells, energies = [], []
    for direction, p in zip(true, momentum, strict=True):
        shower = cells_towards(direction + rng.normal(0, 0.1, (rng.integers(2, 14), 3)))
        lit = np.union1d(shower, rng.integers(grid.CELLS, size=rng.integers(10)))
        hot = p * rng.lognormal(0, 0.2) * rng.dirichlet(np.ones(np.isin(lit, shower).sum()))
        energy = rng.uniform(0.0005, 0.001, len(lit))
        energy[np.isin(lit, shower)] += hot
        cells.append(lit)
        energies.append(energy.astype(np.float32))
    columns = dict(zip(("true_phi", "true_theta"), angles(true), strict=True))
    columns |= {"true_momentum": momentum, "event": np.arange(count)}
    columns["split"] = rng.choice(len(SPLITS), count).astype(np.int8)
    hits = {"cell": np.concatenate(cells), "energy": np.concatenate(energies)}
    return Events(offsets_of(list(map(len, cells))), hits, columns)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hitnet")
    write_events(folder / "events", [showers(4500, seed=0)])
    jobs.train(folder / "model", "antineutron", SETTINGS, [folder / "events"], 1, "cpu")
    return read_model(folder / "model"), EventTable([folder / "events"])


def assert_same(found, expected, turn=lambda directions: directions):
    ours, theirs = (unit_vectors(rows["phi"], rows["theta"]) for rows in (found, expected))
    assert degrees_between(ours, turn(theirs)).max() < 0.02
    for name in expected.keys() - {"phi", "theta"}:
        np.testing.assert_allclose(found[name], expected[name], rtol=2e-3)


def test_it_learns_and_its_intervals_hold_on_unseen_events(trained):
    network, table = trained
    events = table.take(rows_of(table, "test"))
    found = {
        k: v.value for k, v in measured(events.columns | network.predict_events(events)).items()
    }
    assert found["mab_deg"] < 4.5  # one hit alone is 7.2° off on average
    assert found["mre_pct"] < 20  # the smearing allows about 15%, and a constant gives 42%
    assert found["direction_coverage_pct"] == pytest.approx(68, abs=5)
    assert found["momentum_coverage_pct"] == pytest.approx(68, abs=5)


@given(st.integers(0, 1000))
def test_hit_order_padding_and_other_events_change_nothing(trained, seed):
    network, events = trained[0], showers(3, seed)
    together = network.predict_events(events)
    alone = events.take(np.array([1]))
    order = np.random.default_rng(seed).permutation(alone.counts[0])
    hits = {
        name: np.pad(values[order], (seed % 5, seed % 40)) for name, values in alone.hits.items()
    }
    shuffled = Events(offsets_of([len(hits["cell"])]), hits, {})
    assert_same(network.predict_events(shuffled), {k: v[1:2] for k, v in together.items()})


@given(st.integers(0, 7), st.sampled_from([1, -1]))
def test_turning_about_the_beam_and_mirroring_in_z_move_the_answer_along(trained, eighths, z):
    cosine, sine = np.cos(eighths * np.pi / 4), np.sin(eighths * np.pi / 4)
    matrix = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, z]])
    network, events = trained[0], showers(5, eighths)
    hits = events.hits | {"cell": cells_towards(DIRECTIONS[events.hits["cell"]] @ matrix)}
    moved = network.predict_events(Events(events.offsets, hits, {}))
    assert_same(moved, network.predict_events(events), lambda directions: directions @ matrix)


def test_a_hit_too_soft_to_be_attended_to_still_counts(trained):
    cell, energy = np.arange(3000, 3009), np.r_[np.linspace(0.1, 0.2, 8), 0.05]
    eight, nine = (
        trained[0].predict_events(
            Events(offsets_of([n]), {"cell": cell[:n], "energy": energy[:n]}, {})
        )
        for n in (8, 9)
    )
    assert nine["momentum"] != eight["momentum"]


def test_an_empty_event_gives_numbers(trained):
    empty = Events(offsets_of([0]), {"cell": np.zeros(0, int), "energy": np.zeros(0)}, {})
    assert np.isfinite(list(trained[0].predict_events(empty).values())).all()


@pytest.mark.parametrize("width", [0.01, 0.3, 20.0])
def test_a_vote_integrates_to_one_over_the_sphere(width):
    theta = (np.arange(20_000) + 0.5) * np.pi / 20_000
    north = torch.tensor([[[0.0, 0, 1]]], dtype=torch.float64)
    votes = Votes(north, torch.zeros(1, 1), torch.tensor([[width]]))
    density = votes.log_density(torch.from_numpy(unit_vectors(0 * theta, theta))).exp().numpy()
    assert np.trapezoid(2 * np.pi * np.sin(theta) * density, theta) == pytest.approx(1, abs=1e-4)


def test_the_answer_follows_the_majority_of_the_votes_and_not_their_mean():
    directions = torch.tensor([[[1.0, 0, 0], [0, 1, 0]]])
    votes = Votes(directions, torch.tensor([[0.8, 0.2]]).log(), torch.full((1, 2), 1e-4))
    assert (
        degrees_between(votes.median()[0].numpy(), np.array([1, 0, 0])) < 1
    )  # the mean is 14° off


@given(st.integers(0, 1000), st.floats(0, 1))
def test_a_disturbed_event_keeps_its_shower_at_its_label(seed, share):
    before = showers(6, seed)
    after = disturb(before, share, np.random.default_rng(seed))

    def offset(events):
        hottest = [np.argmax(events.hits["energy"] * (events.owner == i)) for i in range(6)]
        true = unit_vectors(events.columns["true_phi"], events.columns["true_theta"])
        return degrees_between(DIRECTIONS[events.hits["cell"][hottest]], true)

    np.testing.assert_allclose(offset(after), offset(before), atol=1e-6)


def test_each_stress_changes_the_energy_as_its_name_says():
    events = showers(50, 0)
    energy = events.hits["energy"]
    total = events.sum(energy)
    expected = [total, 0.9 * total, 1.1 * total]
    expected += [events.sum(energy * (energy > cut)) for cut in (0.002, 0.005)] + [total + 0.2]
    for change, sums in zip(CONDITIONS.values(), expected, strict=True):
        changed = change(events)
        np.testing.assert_allclose(changed.sum(changed.hits["energy"]), sums, atol=0.015)
