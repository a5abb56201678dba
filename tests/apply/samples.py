"""Small files and untrained models for each study, and the command run in this process."""

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import torch
import uproot

from calolab.commands.cli import main
from calolab.commands.models import code_of, reader_of
from calolab.config import load_config
from calolab.training.model_file import build_model
from support import save_network

CONFIG = load_config({"preset": "smoke"})
EARLIER = "event,score,entry,file\n1,0.5,0,earlier.root\n"
COUNTS = [120, 0, 60, 200, 1, 90]
NUMBERS = np.array([50, 40, 2**40, 30, 20, 10])
LABELS = {
    "antineutron": {"p_RM": 0.8, "phi_RM": 1.0, "the_RM": 1.5},
    "herd": {"pdg": 11, "energy": 50.0},
    "jets": {"y": 1},
}


def branches_of(study):
    return reader_of(CONFIG.study(study)).branches


def events_of(study, counts=COUNTS, numbers=NUMBERS):
    """The branches of a clean file with no labels: float32, and no cell hit twice."""
    described, rng = CONFIG.study(study), np.random.default_rng(0)
    maker = code_of(described, described.graph_reader)(reader_of(described))
    places = [name for name in branches_of(study).per_hit if name not in energies_of(study)]
    events = []
    for count in counts:
        hits = maker.made_up_hits(count, rng)
        once = np.unique(np.stack([hits[name] for name in places]), axis=1, return_index=True)[1]
        events.append({name: values[once].astype(np.float32) for name, values in hits.items()})
    lengths = [len(event[places[0]]) for event in events]
    flat = {name: np.concatenate([event[name] for event in events]) for name in events[0]}
    lists = {name: ak.unflatten(values, lengths) for name, values in flat.items()}
    return lists | {branches_of(study).numbers[-1]: np.asarray(numbers)}


def energies_of(study):
    return {"antineutron": ["m_eng"], "herd": ["hit_e"], "jets": ["track", "ecal", "hcal"]}[study]


def with_labels(study, events):
    count = len(next(iter(events.values())))
    return events | {name: np.full(count, value) for name, value in LABELS[study].items()}


def change_hits(study, events, change, names=None):
    names = names or branches_of(study).per_hit
    return events | {name: change(events[name]) for name in names}


def write(path, trees, kind="mktree", compression=None):
    """`trees` is pairs of a name and its branches."""
    with uproot.recreate(path, compression=compression) as file:
        for name, content in trees:
            getattr(file, kind)(name, content)
    return path


def write_clean(study, path, events=None):
    return write(path, [(branches_of(study).tree, events or events_of(study))])


def untrained(path, study, name="hitnet"):
    torch.manual_seed(0)
    network = build_model(study, getattr(CONFIG, study).models[name].model_dump())
    save_network(path, study, network)
    return path


def command(*words):
    main([str(word) for word in words])


def predict(study, model, *files_and_options):
    output = model.with_name("predicted.parquet")
    command("predict", study, *files_and_options, "-o", output, "--model", model)
    table = pq.read_table(output)
    return {name: table[name].to_numpy() for name in table.column_names}


def assert_same(found, expected, but=("file",)):
    for name in expected.keys() - set(but):
        if expected[name].dtype.kind == "f":
            np.testing.assert_allclose(found[name], expected[name], 1e-4, 1e-5, err_msg=name)
        else:
            assert found[name].tolist() == expected[name].tolist(), name
