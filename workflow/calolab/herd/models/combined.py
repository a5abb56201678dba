"""A trained hit network joined with trees on the richer features, as the paper's conclusion asks.

The network is surer of its own training events than of any others, so the trees never see its
score. The two learn apart, and validation events weigh their logits.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import xgboost as xgb
from scipy.optimize import minimize
from scipy.special import expit

from calolab.arrays import Array
from calolab.events.cells import only_hits
from calolab.events.splits import rows_of
from calolab.events.table import Events, EventTable
from calolab.herd import trees
from calolab.herd.classifier import shortest_first
from calolab.herd.features import NAMES, paper_features
from calolab.herd.models.hitnet import Model as HitNetwork
from calolab.herd.networks import by_length
from calolab.herd.settings import Combined, Features, Hitnet
from calolab.progress import Progress
from calolab.seeds import stream
from calolab.settings import Device
from calolab.training.device import choose_device
from calolab.training.model_card import read_card

PREFIX = "network."
DECIMALS = 3  # or a tree could split on rounding noise, which differs from batch to batch
# Few validation events are hard, so the weights are drawn towards the plain mean of the logits.
PRIOR_MEAN, PRIOR_SPREAD = np.array([0.5, 0.5, 0.0]), np.array([0.2, 0.2, 0.5])


def _rebuilt(path: Path, card: dict[str, Any], prefix: str) -> HitNetwork:
    network, stored = HitNetwork(Hitnet(**card["settings"])), safetensors.torch.load_file(path)
    network.load_state_dict({name: stored[prefix + name] for name in network.state_dict()})
    return network.eval()


def load_network(path: Path) -> HitNetwork:
    return _rebuilt(path, read_card(path)["network"], PREFIX)


def _examine(network: HitNetwork, radius_cm: float, events: Events) -> Array:
    """For each event, the network's logit and then the trees' features."""
    events = only_hits(events, events.hits["energy"] >= network.frame.threshold_gev)
    with torch.inference_mode():
        seen = network.see(network.batch_on_device(events))
        logits = network.judge(seen)[0].cpu().numpy()
    features = np.hstack([seen.event.summary.cpu().numpy(), paper_features(events, radius_cm)])
    return np.column_stack([logits, features.round(DECIMALS)]).astype(np.float32)


def _both_logits(booster: xgb.Booster, examined: Array) -> Array:
    return np.column_stack([examined[:, 0], trees.logits(booster, examined[:, 1:])])


def joining_weights(logits: Array, electron: Array) -> Array:
    """Logistic regression on two logits (events, 2): a weight for each, then the offset."""
    signed = np.column_stack([logits, np.ones(len(logits))]) * (2.0 * electron - 1)[:, None]

    def cost(weights: Array) -> tuple[float, Array]:
        margin, pull = signed @ weights, (weights - PRIOR_MEAN) / PRIOR_SPREAD
        slope = pull / PRIOR_SPREAD - expit(-margin) @ signed
        return np.logaddexp(0, -margin).sum() + pull @ pull / 2, slope

    return minimize(cost, PRIOR_MEAN, jac=True).x


def _examine_split(
    network: HitNetwork, radius_cm: float, table: EventTable, split: str, copies: int, seed: int
) -> trees.Labelled:
    """The split's events, each followed by so many copies that the network's `augment` changes."""
    rows, rng = rows_of(table, split), stream(seed, "copies")
    size, progress = network.events_at_once, Progress(len(rows), f"{split} events")

    def parts() -> Iterator[trees.Labelled]:
        for done, events in enumerate(table.batches(shortest_first(table, rows), size)):
            progress.update(done * size)
            for version in (events, *(network.augment(events, rng) for _ in range(copies))):
                yield _examine(network, radius_cm, version), events.columns["electron"]

    examined, electron = zip(*parts(), strict=True)
    return np.concatenate(examined), np.concatenate(electron)


def _standing(logits: Array, electron: Array) -> dict[str, float]:
    margin = logits * (2.0 * electron - 1)
    return {
        "events": len(margin),
        "errors": int(np.sum((logits > 0) != electron)),
        "loss": float(np.logaddexp(0, -margin).mean()),
    }


def train(
    output: Path,
    settings: Combined,
    network: Path,
    features: Features,
    tables: list[Path],
    seed: int,
    device: Device,
) -> None:
    network_card, table = read_card(network), EventTable(tables)
    hitnet = _rebuilt(network, network_card, "").to(choose_device(device))
    (training, known), (held_out, electron) = (
        _examine_split(hitnet, features.profile_radius_cm, table, split, copies, seed)
        for split, copies in (("train", settings.copies), ("validation", 0))
    )
    names = (*hitnet.summary_names, *NAMES)
    sample = trees.Sample(names, (training[:, 1:], known), (held_out[:, 1:], electron))
    booster, losses = trees.fit(settings, sample, seed, device)

    logits = _both_logits(booster, held_out)
    *weights, offset = joining_weights(logits, electron).tolist()
    parts = {"network": logits[:, 0], "trees": logits[:, 1], "joined": logits @ weights + offset}
    card = trees.card_of(booster, losses, settings, features) | {
        "network": network_card,
        "weights": {"network": weights[0], "trees": weights[1], "offset": offset},
        "validation": {part: _standing(values, electron) for part, values in parts.items()},
    }
    card["parameters"] += network_card["parameters"]
    beside = {PREFIX + name: value.cpu().numpy() for name, value in hitnet.state_dict().items()}
    trees.save(output, booster, card, beside)


def load_score(path: Path, device: Device) -> Callable[[Events], Array]:
    card, booster = read_card(path), trees.load(path)
    network, weights = load_network(path).to(choose_device(device)), card["weights"]
    examine = partial(_examine, network, card["features"]["profile_radius_cm"])

    def score(events: Events) -> Array:
        examined = by_length(examine, events, network.events_at_once)
        logits = _both_logits(booster, examined)
        return expit(logits @ [weights["network"], weights["trees"]] + weights["offset"])

    return score
