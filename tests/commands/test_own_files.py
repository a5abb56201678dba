"""A run on users' files: repeats, leaks, selections and the account of them in the report."""

import os

import awkward as ak
import numpy as np
import pytest
import uproot

from apply.samples import write_clean
from calolab.events.predictions import read_predictions
from support import SMOKE, calolab, read_csv

BY_NAME = "work/by-name/smoke/herd"
ONLY_TREES = [f"herd.models.{name}=null" for name in ("transformer", "hitnet", "combined")]


def run(folder, *assignments, check=True, **options):
    words = [word for each in (*ONLY_TREES, *assignments) for word in ("--set", each)]
    return calolab(folder, "run", "herd", *SMOKE, *words, check=check, **options)


def shard(folder, name):
    with uproot.open(folder / BY_NAME / f"events/{name}.root") as file:
        return file["events"].arrays(filter_name=lambda name: name != "n_hit", how=dict)


def test_repeats_are_counted_once_and_all_that_is_left_out_is_reported(vic_run, tmp_path):
    """In mm, under a name in Latin-1 with a #, and with a home folder that cannot be written."""
    events, others = shard(vic_run, "low_0"), shard(vic_run, "low_100")
    in_mm = lambda e: e | {axis: 10 * e[axis] for axis in ("hit_x", "hit_y", "hit_z")}  # noqa: E731
    lit = np.flatnonzero(ak.num(events["hit_e"]))
    five = {name: values[np.tile(lit, 5)] for name, values in in_mm(events).items()}
    five |= {"event": np.arange(5 * len(lit)), "pdg": np.array([*five["pdg"][:-3], 22, 22, 22])}
    write_clean("herd", tmp_path / "f.root", five).rename(
        tmp_path / (name := "M\udcfcller #2.root")
    )
    write_clean("herd", tmp_path / "odd.root", in_mm(others) | {"hit_e": others["hit_e"] / 30})
    with uproot.recreate(tmp_path / "no_tree.root"):
        pass
    said = run(
        tmp_path,
        f"herd.files={name}",
        "herd.external.odd=[odd.root, no_tree.root]",
        *("herd.bands=[low]", "herd.layout.length_unit=mm", "herd.select.pdg=[11,-11,2212]"),
        env=os.environ | {"HOME": "/proc/nobody", "XDG_CACHE_HOME": ""},
    ).stdout
    assert f"{4 * len(lit) - 3} repeated events are left out" in said
    assert "no_tree.root: it holds no tree" in said
    training, odd, _ = read_csv(tmp_path / "results/smoke/tables/herd_files.csv")
    counts = [training[column] for column in ("read", "not selected", "repeats", "used")]
    assert list(map(int, counts)) == [5 * len(lit), 3, 4 * len(lit) - 3, len(lit)]
    deposits = read_predictions(tmp_path / BY_NAME / "metrics/xgboost_low_test.parquet")["deposit"]
    assert len(set(deposits)) == len(deposits)

    assert int(odd["outside the training's ranges"]) >= 5
    page = (tmp_path / "results/smoke/report.html").read_text()
    assert '<p class="warning">odd.root, of the sample odd, is unlike the training events' in page
    assert "odd" in {row["sample"] for row in read_csv(tmp_path / "results/smoke/metrics.csv")}

    # The model reads such files with no setting.
    model = "results/smoke/models/herd/xgboost_low.safetensors"
    calolab(tmp_path, "predict", "herd", name, "-o", "out.csv", "--model", model)
    assert len(read_csv(tmp_path / "out.csv")) == 5 * len(lit)


@pytest.mark.parametrize("own_files", [False, True])
def test_training_events_do_not_pass_as_an_external_sample(copy, own_files):
    events = shard(copy, "low_0")
    write_clean("herd", copy / "train.root", events)
    disguised = {"hit_e": np.round(events["hit_e"] * 1e6) / 1e6, "event": events["event"] + 1000}
    write_clean("herd", copy / "leak.root", events | disguised)
    own = ["herd.files=train.root", "herd.bands=[low]"] * own_files
    done = run(copy, "herd.external.mine=leak.root", *own, check=False)
    assert done.returncode == 1
    assert "events of leak.root are among those to train on: its event 100" in done.stdout
    assert ("of train.root" if own_files else "of the simulation") in done.stdout


@pytest.mark.parametrize("command", ["/process/em/applyCut true", "/process/msc/RangeFactor 7"])
def test_a_command_that_geant4_refuses_stops_the_run(tmp_path, command):
    done = run(tmp_path, f"herd.simulation.geant4_commands=['{command}']", check=False)
    assert done.returncode == 1
    assert f"Geant4 refused the command '{command}'" in done.stdout


BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--configfile", "bomb.yaml"), "bomb.yaml: with its aliases written out"),
        (("--set", "seed=[&a [*a]]"), "with its aliases written out"),
        (
            ("--set", "herd.models.xgboost.search.trials=1e9"),
            "search.trials must be at most 10,000",
        ),
        (("--set", "jets.models.hitnet.width=1e9"), "hitnet.width must be at most 65,536"),
        (("--set", "jets.models.swd.widths=[1e9]"), "swd.widths must be at most 65,536"),
        (("--set", "jets.splits.test=1e-9"), "jets.splits.test: must be greater than or equal"),
        (("--set", "antineutron.events=1e9"), "antineutron.events: 1,000,000,000 take over"),
    ],
)
def test_an_absurd_setting_is_refused_by_its_name(words, message, tmp_path):
    (tmp_path / "bomb.yaml").write_text(BOMB)
    done = calolab(tmp_path, "run", "-n", *words, check=False, timeout=120)
    assert message in done.stdout
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
