import json

import awkward as ak
import numpy as np
import pytest

from calolab.errors import CalolabError
from calolab.events.reader import convert
from calolab.events.table import EventTable
from calolab.settings import Splits
from calolab.studies.antineutron.detector import grid
from calolab.studies.antineutron.inputs.reader import Reader
from support import reference_file, write_tree

# Two events, one of them empty, whose hits lie in the boxes given beside them.
TREE = {
    "m_eng": [[0.25, 0.002, 0.5], []],
    "m_phi": [[-3.12, 0.02, 1.0], []],
    "m_the": [[1.59, 1.55, 0.37], []],
    "p_RM": [0.8, 0.5],
    "phi_RM": [-3.0, 1.0],
    "the_RM": [1.5, 2.0],
}
BOXES = [[0, 240, 8, 248], [480, 232, 488, 240], [630, 53, 645, 59]]
COCO = {
    "images": [
        {"id": 1, "m_eng": TREE["m_eng"][0], "xyxy": BOXES},
        {"id": 2, "m_eng": [], "xyxy": []},
    ],
    "annotations": [
        {"image_id": i + 1} | {k: TREE[k][i] for k in ("p_RM", "phi_RM", "the_RM")} for i in (1, 0)
    ],
}


def converted(source, **layout):
    output = source.with_name("events.arrow")
    convert(output, source, Reader, {"layout": layout}, Splits(validation=0.3, test=0.3), 1)
    table = EventTable([output])
    return table.take(np.arange(len(table)))


def assert_is_the_clean_sample(events):
    assert events.counts.tolist() == [3, 0]
    assert grid.CELL_BOXES[events.hits["cell"]].tolist() == BOXES[::-1]
    assert events.hits["energy"] == pytest.approx([0.5, 0.002, 0.25])
    assert events.columns["true_phi"] == pytest.approx([-3, 1])
    assert events.columns["true_momentum"] == pytest.approx([0.8, 0.5])


@pytest.mark.parametrize(
    "change",
    [
        {},
        {name: [TREE[name][0][::-1], []] for name in ("m_eng", "m_phi", "m_the")},
        {"m_phi": [[2 * np.pi - 3.12, 0.02, 1.0], []], "phi_RM": [2 * np.pi - 3, 1.0]},
        {
            "m_eng": [[0.125, 0.002, 0.5, 0.125, 0], []],
            "m_phi": [[-3.12, 0.02, 1.0, -3.13, 2], []],
            "m_the": [[1.59, 1.55, 0.37, 1.6, 2], []],
        },
    ],
    ids=["clean", "other order", "phi from 0 to 2 pi", "a cell twice, and a cell with nothing"],
)
def test_root_files_as_people_write_them(tmp_path, change):
    assert_is_the_clean_sample(converted(write_tree(tmp_path / "f.root", "TreeAna", TREE | change)))


def test_other_units_can_be_stated(tmp_path):
    factors = {name: 1000 if name in ("m_eng", "p_RM") else 180 / np.pi for name in TREE}
    theirs = {name: ak.Array(values) * factors[name] for name, values in TREE.items()}
    path = write_tree(tmp_path / "f.root", "TreeAna", theirs)
    events = converted(path, hit_energy_unit="MeV", energy_unit="MeV", angle_unit="deg")
    assert_is_the_clean_sample(events)
    assert events.columns["true_theta"] == pytest.approx(TREE["the_RM"])


def test_a_threshold_applies_to_a_crystals_sum(tmp_path):
    hits = {"m_eng": [0.001, 0.001, 0.0015], "m_phi": [0.02, 0.02, 1.0], "m_the": [1.55] * 3}
    path = write_tree(tmp_path / "f.root", "TreeAna", TREE | {k: [v, []] for k, v in hits.items()})
    events = converted(path, threshold_mev=2)
    assert events.counts.tolist() == [1, 0]
    assert grid.CELL_BOXES[events.hits["cell"]].tolist() == [BOXES[1]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_json_gives_the_same_events_and_splits_as_root(tmp_path, encoding):
    (tmp_path / "f.JSON").write_text(json.dumps(COCO, indent=1), encoding, newline="\r\n")
    from_json = converted(tmp_path / "f.JSON")
    assert_is_the_clean_sample(from_json)
    from_root = converted(write_tree(tmp_path / "f.root", "TreeAna", TREE))
    assert from_json.columns["split"].tolist() == from_root.columns["split"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"m_eng": [[250, 2, 500.0], []]}, "m_eng is 500; it must be GeV"),
        ({"m_eng": [[1, -0.1, 1], []]}, "cannot be negative"),
        ({"p_RM": [800.0, 500]}, "p_RM is 800; it must be GeV"),
        ({"p_RM": [0.8, 0]}, "entry 1: p_RM is 0; it must be positive"),
        ({"p_RM": [8e-4, 5e-4]}, "all are as slow; check layout.energy_unit"),
        ({"evtid": [1.0, 2.5]}, "entry 1: evtid is 2.5; events are told apart by whole numbers"),
        ({"m_the": [[91, 88, 21.0], []]}, "m_the is 91; it must be radians"),
        ({"phi_RM": [-170.0, 57]}, "phi_RM is -170; it must be radians"),
        ({"m_the": [[1.59, 1.55, 0.1], []]}, "no crystal lies at m_the = 0.1"),
    ],
)
def test_wrong_values_are_refused_and_leave_nothing(tmp_path, change, message):
    with pytest.raises(CalolabError, match=rf"f\.root, .*{message}"):
        converted(write_tree(tmp_path / "f.root", "TreeAna", TREE | change))
    assert [path.name for path in tmp_path.iterdir()] == ["f.root"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(COCO)[:-20], "is cut short"),
        (json.dumps(COCO | {"annotations": COCO["annotations"][:1]}), "image 1 has no annotation"),
        (json.dumps(COCO).replace("the_RM", "theta"), "lacks 'the_RM'"),
        (json.dumps(COCO).replace("[0, 240, 8, 248]", "[0, 120, 4, 124]"), "is no crystal's"),
        (json.dumps(COCO).replace("0.002", "NaN"), "invalid char.*0.25, NaN"),
        ("[1, 2]", "is no list of events"),
        ('{"images": []}', "has no `images`"),
    ],
)
def test_faulty_json_is_refused(tmp_path, text, message):
    (tmp_path / "f.json").write_text(text)
    with pytest.raises(CalolabError, match=rf"f\.json.*{message}"):
        converted(tmp_path / "f.json")


def test_the_real_events_keep_every_hit_in_its_box(tmp_path):
    (tmp_path / "real.json").symlink_to(reference_file("besiii_antineutron_50.json"))
    events, real = (
        converted(tmp_path / "real.json"),
        json.loads((tmp_path / "real.json").read_text()),
    )
    assert len(events) == 50
    for i, image in enumerate(real["images"]):
        hits = events.take(np.array([i])).hits
        ours = dict(
            zip(map(tuple, grid.CELL_BOXES[hits["cell"]].tolist()), hits["energy"], strict=True)
        )
        assert ours == pytest.approx(
            dict(zip(map(tuple, image["xyxy"]), image["m_eng"], strict=True))
        )


def test_json_keeps_its_units_beside_root_files_in_others(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps(COCO))
    events = converted(tmp_path / "f.json", angle_unit="deg", hit_energy_unit="MeV")
    assert_is_the_clean_sample(events)


def test_labels_in_radians_beside_hits_in_degrees_are_refused(tmp_path):
    degrees = {name: ak.Array(TREE[name]) * 180 / np.pi for name in ("m_phi", "m_the")}
    with pytest.raises(CalolabError, match="all are as small as radians"):
        converted(write_tree(tmp_path / "f.root", "TreeAna", TREE | degrees), angle_unit="deg")
