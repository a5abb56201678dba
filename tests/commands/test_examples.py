"""The example events, and the README's command for them."""

import numpy as np
import pytest
import uproot

from calolab.commands.examples import EVENTS, renew_examples
from calolab.paths import example_file
from support import STUDIES, calolab, read_csv


def events_in(path):
    with uproot.open(path) as file:
        return file.values()[0].arrays()


@pytest.mark.parametrize("study", STUDIES)
def test_the_shipped_model_does_well_on_them_with_no_notice(study, tmp_path):
    said = calolab(tmp_path, "predict", study, "--example", "-o", "out.csv").stdout
    rows, truth = read_csv(tmp_path / "out.csv"), events_in(example_file(study))
    assert len(rows) == EVENTS
    assert not [line for line in said.splitlines()[1:-1] if "had no hits" not in line]
    if study == "antineutron":
        assert np.median(abs(np.float64([row["theta"] for row in rows]) - truth.the_RM)) < 0.1
    else:
        label = truth.y == 1 if study == "jets" else truth.pdg != 2212
        assert np.mean((np.float64([row["score"] for row in rows]) > 0.5) == label) > 0.6


def test_they_are_renewed_with_no_path_inside(tmp_path):
    renew_examples(["jets"], tmp_path)
    assert len(events_in(path := tmp_path / "jets_events.root")) == EVENTS
    assert str(tmp_path).encode() not in path.read_bytes()
