import numpy as np
import pytest
import torch

from calolab.antineutron import grid
from calolab.antineutron.baselines import cell_directions
from calolab.antineutron.measures import angular_bias_deg, relative_error_pct
from calolab.antineutron.sphere import angles
from calolab.config import load_config, merge
from calolab.events.table import EventTable, write_events
from calolab.training.jobs import infer, seeded_network
from calolab.training.loop import Trainer
from support import make_events


def vic(preset, **changes):
    settings = load_config({"preset": preset}).antineutron.models["vic"].model_dump()
    return seeded_network("antineutron", merge(settings, changes), 1, "cpu")


def single_hit_table(path, phi, theta):
    """The same events for training and for validation; a brighter hit is a faster n̄."""
    cells = np.tile(grid.cell_at(*grid.to_pixels(phi, theta)), 2)
    momentum = np.tile(np.linspace(0.4, 1.1, len(phi)), 2)
    true_phi, true_theta = angles(cell_directions()[cells])
    events = make_events(
        {"cell": cells[:, None], "energy": momentum[:, None] ** 2 / 2},
        split=np.repeat([0, 1], len(phi)),
        true_phi=true_phi,
        true_theta=true_theta,
        true_momentum=momentum,
    )
    write_events(path, [events])
    return EventTable([path])


def test_paper_size_has_60m_parameters_and_takes_a_step(tmp_path):
    network = vic("paper", batch_size=1)
    # The authors store the frequency embeddings for a 512 × 512 image, and we for our own.
    surplus = (480 * 960 - 512 * 512) * sum(96 * 2**i / (4 * 2**i) ** 2 for i in range(4))
    sizes = [sum(p.numel() for p in m.parameters()) - surplus for m in (network.backbone, network)]
    assert sizes == pytest.approx([35e6, 60e6], abs=0.5e6)

    table = single_hit_table(tmp_path / "events", [0.3], [1.2])
    event = table.take(np.array([0]))
    assert network.painter(network.batch(event)).shape == (1, 3, 480, 960)
    before = {name: p.detach().clone() for name, p in network.named_parameters()}
    assert np.isfinite(Trainer(network, table, 1).take_step(event))
    assert [name for name, p in network.named_parameters() if p.grad is None] == []
    assert sum(not torch.equal(p, before[n]) for n, p in network.named_parameters()) > 200


def test_shrunken_anchors_are_the_papers_in_degrees():
    def anchors(preset):
        return set(map(tuple, vic(preset).position_head.anchors.round(decimals=2).tolist()))

    assert anchors("quick") < anchors("paper")


def test_it_learns_a_handful_of_events_on_both_sides_of_the_seam(tmp_path):
    table = single_hit_table(tmp_path / "events", [-3.13, 3.13, 0.5, -2], [1.0, 2.0, 1.5, 0.45])
    network = vic("quick", steps=300, batch_size=4, warmup_steps=10, validations=1)
    Trainer(network, table, 1).fit()
    events = table.take(np.arange(4))
    rows = events.columns | infer(network, events)
    assert angular_bias_deg(rows).max() < 3  # one crystal
    assert relative_error_pct(rows).mean() < 10
