"""Cheap showers on the real lattice, and the files and settings that the tests share."""

import awkward as ak
import numpy as np
import uproot
from scipy.spatial import KDTree

from calolab.config import load_config
from calolab.events.cells import sum_per_cell
from calolab.events.features import write_features
from calolab.events.table import Events, offsets_of
from calolab.studies.herd.detector.cubes import CENTRES_CM
from calolab.studies.herd.features.paper_features import named_features
from calolab.training.model_file import read_model

OPTIONS = {"profile_radius_cm": 6}
CUBES = KDTree(CENTRES_CM)


def showers(seed, spots):
    """One event for each number of `spots` of energy. Even events are narrow electrons."""
    rng, count = np.random.default_rng(seed), len(spots)
    electron = 1 - np.arange(count) % 2
    owner = np.repeat(np.arange(count), spots)
    direction = rng.normal(size=(count, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    depth = rng.gamma(4, 4, len(owner))[:, None]
    spread = rng.normal(size=(len(owner), 3)) * depth * np.where(electron, 0.08, 0.4)[owner, None]
    cell = CUBES.query((depth - 20) * direction[owner] + spread)[1]
    columns = {
        "event": np.arange(count),
        "split": (np.arange(count) // 2 % 5 - 2).clip(0).astype(np.int8),
        "electron": electron.astype(np.int8),
        "true_energy": rng.uniform(30, 90, count),
    }
    raw = Events(offsets_of(spots), {}, columns)
    events = sum_per_cell(raw, cell, rng.uniform(0.01, 0.2, len(owner)), len(CENTRES_CM))
    events.columns["deposit"] = events.sum(events.hits["energy"])
    return events


def branches(events):
    """The events as the branches of our own layout."""
    x, y, z = CENTRES_CM[events.hits["cell"]].T.copy()
    hits = {"hit_x": x, "hit_y": y, "hit_z": z, "hit_e": events.hits["energy"]}
    return {name: ak.unflatten(values, events.counts) for name, values in hits.items()} | {
        "pdg": np.where(events.columns["electron"], 11, 2212),
        "energy": events.columns["true_energy"],
        "event": events.columns["event"],
    }


def write_root(path, content):
    with uproot.recreate(path) as file:
        file["events"] = content
    return path


def model_settings(name, preset="quick", **changes):
    config = load_config({"preset": preset, "herd": {"models": {name: changes}}})
    return config.herd.models[name].model_dump(exclude={"search"})


def write_feature_table(path, table):
    write_features(path, table, named_features, OPTIONS)
    return path


def scores(path, events):
    return read_model(path).predict_events(events)["score"]
