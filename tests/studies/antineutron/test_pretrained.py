import numpy as np
import pytest
import safetensors.torch
import timm
import torch
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from calolab.commands.running.workflow import Run
from calolab.errors import CalolabError
from calolab.studies.antineutron.networks.image_network import make_backbone
from calolab.studies.antineutron.networks.pretrained import prepare
from calolab.studies.antineutron.settings import Backbone
from calolab.training.loop import Trainer
from calolab.training.model_file import read_model
from studies.antineutron.toys import network_of, rows_in, shower_table
from support import reference_file, save_network


def tiny(family, width=8):
    widths = [width * 2**stage for stage in range(4)]
    return Backbone(family=family, stem_stride=4, widths=widths, depths=[2, 1, 1, 1], drop_path=0)


@pytest.fixture
def reference():
    return np.load(reference_file("vheat_reference.npz"))


def checkpoint(folder, reference, family):
    """As the authors save one: under `model`, with the ImageNet classifier."""
    prefix = f"{family}/weights/"
    weights = {
        key.removeprefix(prefix): torch.from_numpy(reference[key])
        for key in reference.files
        if key.startswith(prefix)
    }
    torch.save({"model": weights | {"classifier.3.bias": torch.ones(1000)}}, folder / "their.pth")
    return folder / "their.pth"


def prepared(folder, backbone, image_width, path):
    prepare(folder / "weights", backbone, image_width, path)
    stored = safetensors.torch.load_file(folder / "weights")
    return {key.removeprefix("backbone."): tensor for key, tensor in stored.items()}


@pytest.mark.parametrize("family", ["vheat", "vheatk"])
def test_backbone_matches_the_authors_layers(tmp_path, reference, family):
    path, backbone = checkpoint(tmp_path, reference, family), make_backbone(tiny(family), 128)
    backbone.load_state_dict(prepared(tmp_path, tiny(family), 128, path))
    with torch.no_grad():
        features = backbone.eval()(torch.from_numpy(reference["input"]))[-1].permute(0, 3, 1, 2)
    np.testing.assert_allclose(features, reference[f"{family}/output"], atol=1e-4, rtol=0)


def test_vheatk_starts_from_vheat_at_another_image_size(tmp_path, reference):
    weights = prepared(tmp_path, tiny("vheatk"), 384, checkpoint(tmp_path, reference, "vheat"))
    left_out = make_backbone(tiny("vheatk"), 384).load_state_dict(weights, strict=False)
    assert len(left_out.missing_keys) == 2 * 5
    assert all("feat_to_k" in key for key in left_out.missing_keys)
    # At three times the size, every third place is one of the original's.
    np.testing.assert_allclose(
        weights["stages.0.frequency_embedding"][1::3, 1::3],
        reference["vheat/weights/freq_embed.0"],
        atol=1e-4,
    )


def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path, reference):
    path = checkpoint(tmp_path, reference, "vheatk")
    with pytest.raises(CalolabError, match=r"does not fit vheat: .* no place for .*feat_to_k"):
        prepared(tmp_path, tiny("vheat"), 128, path)
    with pytest.raises(CalolabError, match=r"is \[4, 3, 3, 3\], not \[8, 3, 3, 3\]"):
        prepared(tmp_path, tiny("vheatk", 16), 128, path)
    torch.save({"model": {}}, path)
    with pytest.raises(CalolabError, match="it lacks"):
        prepared(tmp_path, tiny("vheat"), 128, path)
    path.write_text("some notes")
    with pytest.raises(CalolabError, match="not a torch file"):
        prepared(tmp_path, tiny("vheat"), 128, path)


@pytest.mark.parametrize(
    ("name", "published", "head"),
    [
        ("vic_resnet", 25_557_032, 2049 * 1000),
        ("vic_convnext", 28_589_128, 769 * 1000 + 2 * 768),
        ("vic_swin", 28_288_354, 769 * 1000 + 2 * 768),
    ],
)
def test_timm_backbones_have_their_published_size_less_the_classifier(name, published, head):
    with torch.device("meta"):
        backbone = make_backbone(rows_in("paper")[name].backbone, 960)
        stages = backbone(torch.empty(1, 3, 480, 960))
    assert sum(p.numel() for p in backbone.parameters()) == published - head
    assert [stage.shape[1:3] for stage in stages] == [(120, 240), (60, 120), (30, 60), (15, 30)]


def test_vheat_is_within_the_papers_25_to_30_million_less_its_frequency_embeddings():
    sizes = []
    for name in ("vic_vheat", "vic_short"):
        weights = make_backbone(rows_in("paper")[name].backbone, 960).named_parameters()
        sizes.append(sum(p.numel() for key, p in weights if "frequency_embedding" not in key))
    assert 25e6 < sizes[0] < 30e6
    # vHeatK adds one square linear layer to each of the twelve operators.
    assert sizes[1] - sizes[0] == sum(c * c + c for c in [96, 192, *[384] * 3, 768] * 2)


def test_resnet_starts_from_imagenet_takes_a_step_and_loads_offline(tmp_path, monkeypatch):
    body = rows_in("paper")["vic_resnet_pretrained"].backbone
    try:
        theirs = timm.create_model("resnet50.a1_in1k", pretrained=True).eval()
    except HfHubHTTPError, LocalEntryNotFoundError:
        pytest.skip("timm's hub cannot be reached")
    prepare(tmp_path / "weights", body, 120, None)
    changes = {"backbone": {"pretrained": True}, "image_width": 120, "batch_size": 2}
    network = network_of("sfnet_resnet", "paper", tmp_path / "weights", **changes).eval()
    image = torch.randn(1, 3, 64, 128, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        ours = network.backbone(image)[-1].permute(0, 3, 1, 2)
        torch.testing.assert_close(ours, theirs.forward_features(image))

    table = shower_table(tmp_path / "events", [0.3, -1], [1.2, 2])
    assert np.isfinite(Trainer(network, table, 1).take_step(table.take(np.arange(2))))
    trained = network.backbone.body.conv1.weight
    assert not torch.equal(trained, theirs.conv1.weight)

    save_network(tmp_path / "model", "antineutron", network)
    monkeypatch.setattr(
        "timm.models._builder.load_pretrained", lambda *_, **__: pytest.fail("it went online")
    )
    assert torch.equal(read_model(tmp_path / "model").backbone.body.conv1.weight, trained)


def test_vheat_rows_wait_for_a_checkpoint_and_are_keyed_by_its_content(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def planned(path):
        study = {"events": 100, "no_partners_events": 0, "vheat_checkpoint": path}
        run = Run({"preset": "paper", "studies": ["antineutron"], "antineutron": study})
        keys = {job.label: job.key for job in run.jobs if job.step == "antineutron/train"}
        return keys, run.plan.notes

    without, (note,) = planned(None)
    assert "not run: vic_pretrained, vic_vheat_pretrained" in note
    assert "vic_swin_pretrained" in without
    assert "vic_short" not in without  # here it is the training of vic

    for name, content in (("a", "one"), ("b", "one"), ("c", "other")):
        (tmp_path / name).write_text(content)
    (first, notes), (moved, _), (other, _) = map(planned, "abc")
    assert (first, notes) == (moved, [])
    changed = {name for name in first if first[name] != other[name]}
    assert changed == first.keys() - without == {"vic_pretrained", "vic_vheat_pretrained"}
