"""Settings and jets that the study's tests share."""

import numpy as np

from calolab.config import load_config
from calolab.events.table import Events, write_events
from calolab.studies.jets.detector.grid import SIDE, hits_of
from calolab.studies.jets.detector.response import Particles, jet_image
from calolab.studies.jets.settings import Response

STUDY = load_config({}).jets
RESPONSE, TAGGER = STUDY.response, STUDY.models["graphsage"]
PERFECT = Response(
    **dict.fromkeys(Response.model_fields, 0) | {"field_tesla": 3.8, "track_efficiency": 1}
)


def random_jets(counts, seed=0):
    """Jets with so many hit pixels, whose energies often tie, as those of a tower do."""
    rng = np.random.default_rng([seed, *counts])
    images = np.zeros((len(counts), 3, SIDE * SIDE), np.float32)
    for image, count in zip(images, counts, strict=True):
        pixels = rng.choice(SIDE * SIDE, count, replace=False)
        image[rng.integers(3, size=count), pixels] = rng.integers(1, 40, count) / 8
    return hits_of(images.reshape(-1, 3, SIDE, SIDE))


def toy_jets(count, seed):
    """Sprays of a few particles through the real response. They vary in width and energy."""
    rng = np.random.default_rng(seed)
    images = []
    for _ in range(count):
        n = rng.integers(8, 20)
        eta, phi = rng.normal(0, rng.uniform(0.05, 0.2), (2, n))
        spray = Particles(rng.exponential(6, n) + 0.1, eta, phi, rng.choice([22, 211, -211], n))
        images.append(hits_of(jet_image(spray, 0, 0, RESPONSE, rng)[None]))
    return Events.concatenate(images)


def write_table(path, jets, **columns):
    write_events(path, [Events(jets.offsets, jets.hits, columns)])
    return path
