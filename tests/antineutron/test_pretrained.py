import numpy as np
import pytest
import safetensors.torch
import torch

from calolab.antineutron.image_network import make_backbone
from calolab.antineutron.pretrained import prepare
from calolab.antineutron.settings import Backbone
from calolab.errors import CalolabError
from support import reference_file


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
