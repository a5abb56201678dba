"""What every network of the paper's tables must do."""

import numpy as np
import pytest
import torch

from calolab.antineutron import grid
from calolab.antineutron.baselines import cell_directions
from calolab.antineutron.sphere import angles
from calolab.config import load_config, merge
from calolab.events.table import Events
from calolab.training.jobs import infer, seeded_network
from calolab.training.model_file import load_network, save_network
from support import make_events

ROWS = load_config({"preset": "smoke"}).antineutron.models
FAMILIES = ["vic", "sfnet", "retinanet", "mask_rcnn", "dino"]
FAMILIES += ["set_transformer", "efn", "particlenet", "part"]
VARIANTS = [
    "vic_resnet",
    "vic_convnext",
    "vic_swin",
    "sfnet_resnet",
    "sfnet_convnext",
    "sfnet_swin",
]
VARIANTS += ["vic_head_convolution", "vic_head_attention", "vic_layers_0"]


def network_of(name, **changes):
    return seeded_network("antineutron", merge(ROWS[name].model_dump(), changes), 1, "cpu")


def random_events(counts):
    rng = np.random.default_rng(0)
    cells = [rng.choice(grid.CELLS, count, replace=False) for count in counts]
    phi, theta = angles(cell_directions()[rng.choice(grid.CELLS, len(counts))])
    return make_events(
        {"cell": cells, "energy": [10 ** rng.uniform(-3.3, 0, count) for count in counts]},
        true_phi=phi,
        true_theta=theta,
        true_momentum=rng.uniform(0.2, 1.2, len(counts)),
    )


@pytest.mark.parametrize("name", FAMILIES + VARIANTS)
def test_a_stored_network_answers_each_event_from_its_own_hits_alone(tmp_path, name):
    network, events = network_of(name), random_events([0, 1, 200, 5])
    network.loss(network.batch(events))["loss"].backward()
    # A weight without a gradient would stop a training on several GPUs.
    learning = {key: p.grad for key, p in network.named_parameters() if p.requires_grad}
    assert [
        key for key, grad in learning.items() if grad is None or not grad.isfinite().all()
    ] == []
    together = infer(network.eval(), events)
    assert list(together) == ["phi", "theta", "momentum", "confidence"]

    save_network(tmp_path / "model", "antineutron", network, [])
    stored, unlabelled = load_network(tmp_path / "model"), Events(events.offsets, events.hits, {})
    alone = [infer(stored, unlabelled.take(np.array([row]))) for row in range(4)]
    for key, values in together.items():
        assert np.isfinite(values).all()
        np.testing.assert_allclose([one[key][0] for one in alone], values, atol=1e-4)


@pytest.mark.parametrize("name", [*FAMILIES, "vic_head_attention"])
def test_the_loss_survives_16_bits(name):
    network = network_of(name).eval()
    batch, losses = network.batch(random_events([30, 100])), []
    for halved in (False, True):
        torch.manual_seed(0)
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=halved):
            losses.append(float(network.loss(batch)["loss"]))
    assert losses[1] == pytest.approx(losses[0], rel=0.1)
