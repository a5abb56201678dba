"""The generator's measures against planted faults."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from calolab.events.predictions import read_predictions
from calolab.events.splits import SPLITS
from calolab.events.table import Events, EventTable
from calolab.measures.classification import auc
from calolab.studies.jets.detector.grid import hits_of, images_of
from calolab.studies.jets.evaluation.metrics import generator_measures
from calolab.studies.jets.evaluation.two_sample_tests import Side, class_scores, judge
from studies.jets.samples import STUDY, toy_jets, write_table

JETS = 200
SMALL = {"steps": 120, "batch_size": 16, "nodes": 40, "lr": 0.01, "validations": 1}
JUDGE = STUDY.judge.model_copy(
    update={"trees": 20, "hit_classifier": STUDY.judge.hit_classifier.model_copy(update=SMALL)}
)


@pytest.fixture(scope="module")
def jets():
    return {name: toy_jets(JETS, seed) for seed, name in enumerate(["train", "test", "fresh"])}


@pytest.fixture(scope="module")
def measures(jets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("judge")
    split = np.repeat([SPLITS.index("train"), SPLITS.index("test")], JETS)
    both = Events.concatenate([jets["train"], jets["test"]])
    table = write_table(folder / "table.arrow", both, split=split)

    def of(sample):
        path = None if sample is None else write_table(folder / "sample.arrow", sample)
        judge(folder / "rows.parquet", path, [table], JUDGE, seed=1, device="cpu")
        rows = read_predictions(folder / "rows.parquet")
        return {name: e.value for name, e in generator_measures(rows, is_floor=sample is None)}

    return of


@pytest.fixture(scope="module")
def floor(measures):
    return measures(None)


def test_a_perfect_generator_stands_at_the_floor(measures, floor, jets):
    for found in (floor, measures(jets["fresh"])):
        # Three standard errors of an AUC between two samples of 200.
        assert found["classifier_auc"] == pytest.approx(0.5, abs=0.087)
        assert found["hit_classifier_auc"] == pytest.approx(0.5, abs=0.087)
        assert found["w1_median"] < 0.2
        assert found["copied_pct"] == 0
        assert found["nearest_own_distance"] == pytest.approx(found["nearest_train_distance"], 0.1)


def test_one_jet_repeated_is_caught(measures, floor, jets):
    found = measures(jets["fresh"].take(np.zeros(JETS, int)))
    assert found["nearest_own_distance"] == 0
    assert found["classifier_auc"] > 0.95
    assert found["frechet"] > 10 * floor["frechet"]


def test_blurred_jets_are_caught(measures, floor, jets):
    blurred = gaussian_filter(images_of(jets["fresh"]), 1, radius=2, axes=(2, 3))
    found = measures(hits_of(blurred))
    assert found["classifier_auc"] > 0.95
    assert found["hit_classifier_auc"] > 0.95
    assert found["w1_ptd"] > 10 * floor["w1_ptd"]
    assert found["w1_ecal_sum"] < 0.25  # blurring moves energy, and loses none


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_copies_of_training_jets_are_caught_by_the_copying_check_alone(measures, jets, jitter):
    images = images_of(jets["train"])
    images *= np.random.default_rng(0).uniform(1 - jitter, 1 + jitter, images.shape)
    found = measures(hits_of(images))
    assert found["copied_pct"] == 100
    assert found["classifier_auc"] < 0.6


def test_the_network_sees_what_the_observables_miss(measures, jets):
    # Every track is mirrored to one side, which changes no count, sum or dispersion of them.
    images = images_of(jets["fresh"])
    images[:, 0, 63:] += images[:, 0, 61::-1]
    images[:, 0, :62] = 0
    found = measures(hits_of(images))
    assert found["hit_classifier_auc"] > 0.8
    assert found["hit_classifier_auc"] > found["classifier_auc"] + 0.1


def test_the_jets_of_a_collision_share_a_fold(jets, tmp_path):
    path = write_table(tmp_path / "t.arrow", jets["test"], collision=np.arange(JETS) // 2)
    parts = Side(EventTable([path]), np.arange(JETS)).parts(np.random.default_rng(0))
    assert np.array_equal(parts[::2], parts[1::2])
    assert np.bincount(parts).tolist() == [JETS // 10] * 10


@pytest.mark.parametrize(("obeyed", "expected"), [(1, 1), (0, 0.5), (-1, 0)])
def test_a_generator_that_ignores_or_swaps_classes_is_caught(jets, tmp_path, obeyed, expected):
    y = np.resize([0, 1], JETS)
    side = Side(EventTable([write_table(tmp_path / "a.arrow", jets["test"], y=y)]), np.arange(JETS))
    sign = 2 * y - 1
    observable = np.r_[sign, obeyed * sign] + np.random.default_rng(0).normal(0, 0.1, 2 * JETS)
    found = class_scores([side, side], observable[:, None], trees=5)
    area = auc(found["y"][JETS:], found["quark_score"][JETS:]).value
    assert area == pytest.approx(expected, abs=0.12)
