"""A mistake gets a short message before any job runs, and `inspect` gives a config that reads."""

import re

import numpy as np
import pytest
import yaml

from calolab.commands.inspection import inspect_command
from calolab.config import load_config
from calolab.errors import CalolabError
from calolab.studies.custom.inputs.reader import Reader
from studies.custom import toys
from studies.custom.test_forms import CELLS, FORMS, JAGGED, ROWS, TRUTH
from studies.custom.toys import LISTS, prepared, write
from support import calolab, reference_file


def asked(**question):
    return {"targets": {"it": question}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"hits": LISTS | {"energy": "ee"}},
            "has no ee, which custom.hits.energy names; the nearest is e$",
        ),
        ({"hits": {"enrgy": "e"}}, r"the nearest valid key is custom.hits.0.energy"),
        ({"hits": []}, "custom.hits is missing; `calolab inspect FILE` prints"),
        ({"hits": {"energy": "e"}}, "not one number for every cell; if it lists hits"),
        ({"hits": {"energy": "showers", "shape": [9, 7, 7]}}, "490 cells, where 441 are expected"),
        (
            {"hits": {"energy": "e", "cell": "cell", "shape": [100]}},
            "no cell of the shape or the map",
        ),
        ({"hits": LISTS | {"shape": [3]}}, "position and shape both say where the hits lie"),
        (
            {"hits": {"energy": "showers", "map": "short.csv"}},
            "short.csv has no line for the cell 2",
        ),
        ({"hits": {"energy": "showers", "map": "bare.csv"}}, "bare.csv must have a line of titles"),
        ({"files": "rows.root"}, "a row for each hit; name the event number as custom.event"),
        (
            {"files": "rows.root", "event": "id", "hits": {"energy": "e"}},
            "several rows for an event",
        ),
        ({"files": "twice.root"}, "has e in a, b; choose one as custom.layout.tree"),
        ({"files": [{"path": "f.root", "labels": {"pgd": 1}}]}, "label pgd, which no target names"),
        (asked(**{"class": "PDG_"}), "custom.targets.it.class names; the nearest is"),
        (asked(number="e"), "e is of the hits, and so no truth"),
        (asked(number="three"), r"write 'three\[0\]' for the first"),
        (
            {"files": "rows.root", "event": "id", "layout": {"rows_apart": "other_event"}},
            "cannot be matched by numbers that repeat",
        ),
        (
            {
                "files": "twice.root",
                "hits": [{"energy": f"{t}/e", "cell": f"{t}/cell", "shape": [490]} for t in "ab"],
            },
            "b must list the same events",
        ),
        (asked(clas="pdg"), "there is no kind clas; the nearest is class"),
        (asked(**{"class": "e_true"}), "240 classes, over 50; is it a number"),
        (asked(**{"class": "rare"}), "the class 1 has 3 events, and needs 20"),
        (asked(**{"class": "formula"}), "a class is named '=A1'"),
        (asked(number="formula"), "must be a number, and some are"),
        (asked(number="fixed"), "is the same in every event"),
        (asked(direction="px"), r"a direction is \[x, y, z\] or \[theta, phi\]"),
        (asked(direction=["py", "px"]), r"angles are \[theta, phi\], in that order"),
        ({"targets": {"file": {"class": "pdg"}}}, "the name file is taken"),
        ({"select": {"pdg": 11}}, r"hold \d\d events that custom.select takes; .* at least 200"),
        ({"symmetries": "mirror_z", "hits": {"energy": "showers"}}, "mirror_z needs x, y and z"),
    ],
)
def test_a_mistake_is_named(change, message, here):
    odd = {"rare": np.int8(TRUTH["id"] < 3), "fixed": np.ones(240), "showers": CELLS}
    odd["three"] = CELLS[:, :3]
    odd["formula"] = np.array(["=A1", "b"])[TRUTH["id"] % 2]
    write(here / "f.root", events=JAGGED | TRUTH | odd)
    write(here / "rows.root", rows=ROWS, truth=TRUTH)
    write(
        here / "twice.root",
        a=JAGGED | TRUTH | {"evt": TRUTH["id"]},
        b=JAGGED | {"evt": -TRUTH["id"]},
    )
    (here / "short.csv").write_text("cell,x\n0,0\n1,1\n")
    (here / "bare.csv").write_text("0,0\n1,1\n")
    with pytest.raises(CalolabError, match=message) as caught:
        prepared(**{"files": "f.root", "hits": LISTS} | change)
    assert len(str(caught.value)) < 200 + len(str(here))


def test_it_runs_only_where_it_has_files(tmp_path):
    assert "custom" not in calolab(tmp_path, "run", "--preset", "smoke", "-n").stdout
    done = calolab(tmp_path, "run", "custom", check=False)
    assert done.returncode == 1
    assert re.fullmatch(r"calolab: config: custom.files is missing; .*\n", done.stdout)


@pytest.mark.parametrize(
    ("name", "events", "targets"),
    [
        ("odd_pions_edm4hep.root", 10, {"particle", "energy", "direction"}),
        ("odd_pions_steps.h5", 10, {"particle", "energy", "direction"}),
        ("calogan_cells.root", 6, {"energy"}),
    ],
)
def test_outside_files_are_read_by_the_config_that_inspect_prints(name, events, targets, tmp_path):
    printed = calolab(tmp_path, "inspect", reference_file(name)).stdout
    assert len(printed.splitlines()) < 60
    assert yaml.safe_load(printed)["custom"]["targets"].keys() == targets
    (tmp_path / "mine.yaml").write_text(printed)
    done = calolab(tmp_path, "run", "custom", "--configfile", "mine.yaml", check=False)
    needed = f"hold {events} events; training needs at least 200"
    assert (needed in done.stdout, done.returncode, done.stdout.count("\n")) == (True, 1, 1)


def test_inspect_takes_no_counter_for_the_truth(capsys):
    inspect_command(str(reference_file("awkward/herd_truth_apart.root")))
    assert yaml.safe_load(capsys.readouterr().out)["custom"]["targets"] == {
        "particle": {"class": "generated/pdg"},
        "energy": {"number": "generated/energy"},
    }


def test_the_cells_of_edm4hep_and_the_steps_in_hdf5_hold_the_same_pions(capsys):
    found = []
    for name in ("odd_pions_edm4hep.root", "odd_pions_steps.h5"):
        inspect_command(str(path := reference_file(name)))
        given = load_config(yaml.safe_load(capsys.readouterr().out)).custom
        read = {"hits": given.hits, "event": given.numbers, "questions": given.targets}
        reader = Reader(**read, layout=given.layout, cells=[None] * len(given.hits))
        (events,) = reader.read(path, labelled=True, tell=print)
        capsys.readouterr()
        assert events.columns["particle:0"].tolist() == [-211] * 10
        assert events.columns["direction:1"] == pytest.approx([10] * 10)
        found.append(events.sum(events.hits["energy"]))
    assert found[0] == pytest.approx(found[1], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("lists", ".root"),
        ("lists", ".npz"),
        ("rows with their truth", ".parquet"),
        ("rows, and truth in a second table", ".root"),
        ("a place for every cell", ".h5"),
        ("a branch for each cell", ".root"),
    ],
)
def test_so_are_ours(name, suffix, here, capsys):
    tables = {
        table: {"EventID" if key == "id" else key: values for key, values in arrays.items()}
        for table, arrays in FORMS[name][2].items()
    }
    inspect_command(str(path := write(here / f"a #b: c{suffix}", **tables)))
    events = toys.events_of(prepared(**yaml.safe_load(capsys.readouterr().out)["custom"]), path)
    assert events.columns["deposit"] == pytest.approx(CELLS.sum(axis=1), rel=1e-5)
    assert events.columns["true_energy"] == pytest.approx(TRUTH["e_true"])
    assert toys.PDG[events.columns["true_particle"]].tolist() == TRUTH["pdg"].tolist()
