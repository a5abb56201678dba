import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from benchmarks.geometric import SAGEConv, global_max_pool, global_mean_pool
from calolab.events.table import Events
from calolab.studies.jets.detector.grid import energies_of
from calolab.studies.jets.inputs.graphs import build_graphs
from calolab.studies.jets.inputs.tensors import hit_tensors
from calolab.studies.jets.models.graphsage import Model
from studies.jets.samples import TAGGER, random_jets

hit_counts = st.lists(st.integers(0, 150), min_size=1, max_size=5)


def edges_of(neighbours):
    target, _ = torch.where(neighbours < len(neighbours))
    return torch.stack([neighbours[neighbours < len(neighbours)], target])


def peer_of(layer):
    peer = SAGEConv(layer.own.in_features, layer.own.out_features)
    peer.lin_l.load_state_dict(layer.around.state_dict())
    peer.lin_r.load_state_dict(layer.own.state_dict())
    return peer


def test_layer_and_its_gradient_agree_with_sageconv():
    torch.manual_seed(0)
    features, neighbours, _ = build_graphs(hit_tensors(random_jets([300, 1, 3, 40])), 100, 5)
    layer = Model(TAGGER).layers[0]
    features.requires_grad_()
    ours, theirs = layer(features, neighbours), peer_of(layer)(features, edges_of(neighbours))
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(out.square().sum(), features) for out in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_whole_network_agrees_with_one_made_of_pyg_parts():
    torch.manual_seed(0)
    model, hits = Model(TAGGER).eval(), hit_tensors(random_jets([300, 2, 40]))
    h, neighbours, present = build_graphs(hits, TAGGER.nodes, TAGGER.k)
    for layer, norm in zip(model.layers, model.norms, strict=True):
        h = norm(peer_of(layer)(h, edges_of(neighbours))).relu()
    jet = present.nonzero()[:, 0]
    pooled = torch.cat([global_max_pool(h, jet), global_mean_pool(h, jet)], dim=1)
    torch.testing.assert_close(model.head_outputs(hits), model.head(pooled))


@given(hit_counts)
def test_graphs_join_the_hottest_pixels_to_their_nearest(counts):
    jets = random_jets(counts)
    features, neighbours, present = (t.numpy() for t in build_graphs(hit_tensors(jets), 100, 5))
    assert present.sum(axis=1).tolist() == [min(count, 100) for count in counts]
    owner = present.nonzero()[0]
    for index in np.flatnonzero(counts):
        jet, nodes = jets.take(np.array([index])), np.flatnonzero(owner == index)
        hottest = np.sort(energies_of(jet).sum(axis=1))[::-1][:100]
        assert 100 * np.expm1(features[nodes, 3:]).sum(axis=1) == pytest.approx(hottest, rel=1e-4)
        distance = cdist(features[nodes, :2], features[nodes, :2])
        k = min(5, len(nodes) - 1)
        joined = np.take_along_axis(distance, neighbours[nodes, :k] - nodes[0], axis=1)
        assert joined == pytest.approx(np.sort(distance)[:, 1 : k + 1], abs=1e-3)
        assert (neighbours[nodes, k:] == len(features)).all()


@given(hit_counts)
def test_a_score_depends_on_neither_hit_order_nor_the_other_jets(counts):
    torch.manual_seed(0)
    model, jets = Model(TAGGER).eval(), random_jets(counts)
    together = model.predict(hit_tensors(jets))["score"]
    for index in range(len(jets)):
        jet = jets.take(np.array([index]))
        turned = Events(jet.offsets, {k: v[::-1].copy() for k, v in jet.hits.items()}, {})
        torch.testing.assert_close(model.predict(hit_tensors(turned))["score"][0], together[index])
