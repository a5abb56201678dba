import subprocess
import sys

import numpy as np
import pytest
import uproot
from scipy.spatial import ConvexHull, Delaunay

from calolab.events.table import Events
from calolab.files import read_json
from calolab.studies.herd.detector.cubes import CENTRES_CM, NORMALS
from calolab.studies.herd.report import geant4_check
from calolab.studies.herd.simulation.beam import crossing, draw_track
from studies.herd.toys import showers
from support import read_csv

CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 3.0 - 1.5
HULL = ConvexHull((CENTRES_CM[:, None] + CORNERS).reshape(-1, 3))


def test_the_calorimeter_has_the_published_size():
    assert len(CENTRES_CM) == 7497
    assert HULL.max_bound - HULL.min_bound == pytest.approx([79.0, 73.2, 73.2])


def test_accepted_tracks_cross_30_cm_and_never_enter_from_below():
    rng, solid = np.random.default_rng(0), Delaunay(HULL.points[HULL.vertices])
    for _ in range(100):
        origin, direction = draw_track(rng, 30)
        points = origin + np.arange(0, 130, 0.05)[:, None] * direction
        inside = points[solid.find_simplex(points) >= 0]
        assert 0.05 * len(inside) == pytest.approx(crossing(origin, direction)[2], abs=0.11)
        assert 0.05 * len(inside) > 29.9
        assert inside[0, 2] - 0.05 * direction[2] > HULL.min_bound[2]


def test_tracks_are_isotropic():
    """Faces are entered in proportion to their area, at a mean cosine of 2/3."""
    rng = np.random.default_rng(0)
    tracks = [draw_track(rng, 1e-9) for _ in range(5000)]
    faces = np.array([crossing(*track)[0] for track in tracks])
    cosines = -(NORMALS[faces] * [direction for _, direction in tracks]).sum(axis=1)
    top = HULL.volume / 73.2
    assert np.mean(NORMALS[faces, 2] == 1) == pytest.approx(top / (HULL.area - top), abs=0.02)
    assert cosines.mean() == pytest.approx(2 / 3, abs=0.01)


@pytest.fixture(scope="module")
def shard(smoke_run):
    """The smoke run's shard that starts at event 100."""
    return next(smoke_run("herd").glob("work/herd/simulate/low_100-*"))


def test_electrons_are_contained_and_protons_are_not(shard):
    events = uproot.open(shard / "events.root")["events"].arrays(library="np")
    response = np.array([hits.sum() for hits in events["hit_e"]]) / events["energy"]
    assert list(events["pdg"]) == [11, 2212] * 10
    assert 0.8 < np.median(response[::2]) < 1
    assert np.median(response[1::2]) < 0.5
    assert np.concatenate(events["hit_e"]).min() >= 0.01


def test_an_event_does_not_depend_on_its_shard(shard, tmp_path):
    arguments = read_json(shard / "job.json")["arguments"] | {"first": 115, "count": 4}
    call = (
        "from calolab.studies.herd.simulation.simulate import simulate; "
        "from pydantic import validate_call; "
        f"validate_call(simulate)('events.root', **{arguments!r})"
    )
    subprocess.run([sys.executable, "-c", call], cwd=tmp_path, check=True, capture_output=True)
    alone, among = (uproot.open(f / "events.root")["events"].arrays() for f in (tmp_path, shard))
    assert alone.tolist() == among[15:19].tolist()


def test_the_cut_check_passes_equal_showers_and_catches_a_lost_halo():
    def findings(plain, fast):
        tracks = np.tile([[0.0, 0, 20], [0, 0, -1]], (len(plain), 1, 1))
        rows = geant4_check.compare(*(geant4_check.observables(e, tracks) for e in (plain, fast)))
        return {row["quantity"]: row["finding"] for row in rows}

    plain, other = (showers(seed, [80] * 600) for seed in (0, 1))
    assert "differs" not in findings(plain, other).values()
    assert set(findings(plain, plain).values()) == {"within tolerance"}
    kept = other.hits["energy"] > 0.03
    offsets = np.r_[0, np.cumsum(kept)][other.offsets]
    thinned = Events(offsets, {k: v[kept] for k, v in other.hits.items()}, other.columns)
    assert findings(plain, thinned)["hits"] == "differs"


def test_the_cut_check_measures_along_the_tracks_that_were_simulated(smoke_run):
    rows = read_csv(smoke_run("herd") / "results/smoke/tables/herd_cut_check.csv")
    (radius,) = (
        r for r in rows if (r["species"], r["quantity"]) == ("electrons", "mean radius (cm)")
    )
    assert 1 < float(radius["plain"]) < 3.5  # about a Molière radius
