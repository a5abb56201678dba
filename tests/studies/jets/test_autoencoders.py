from itertools import pairwise

import numpy as np
import pytest
import torch
from torch.distributions import Normal, kl_divergence

from calolab.config import load_config
from calolab.errors import CalolabError
from calolab.events.splits import SPLITS
from calolab.events.subset import write_subset
from calolab.events.table import EventTable
from calolab.studies.jets.detector.grid import energies_of, images_of
from calolab.studies.jets.generation.autoencoder import centroids
from calolab.studies.jets.inputs.tensors import image_tensors, log_images
from calolab.studies.jets.settings import LatentGenerator
from calolab.training import jobs
from calolab.training.loop import Trainer
from calolab.training.model_file import build_model, read_card, read_model
from calolab.training.network import Start
from studies.jets.samples import random_jets, toy_jets, write_table

PAPER, SMOKE = (load_config({"preset": preset}).jets.models for preset in ("paper", "smoke"))


def network(settings):
    torch.manual_seed(0)
    return build_model("jets", settings.model_dump())


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    split = np.repeat([0, 1, 2], [32, 8, 8])
    path = tmp_path_factory.mktemp("jets") / "jets.arrow"
    return write_table(path, toy_jets(48, seed=0), split=split, event=np.arange(48))


def convolutions(kernel, *widths):
    return sum(kernel**2 * a * b + b for a, b in pairwise(widths))


@pytest.mark.parametrize(
    ("name", "kernel", "widths", "flat", "latent", "encoded"),
    [
        ("vae", 4, (3, 32, 64, 128, 256), 256 * 8 * 8, 32, 64),
        ("swd", 3, (3, 32, 64, 128, 128), 128 * 7 * 7, 128, 128),
        ("mnist_swd", 3, (1, 16, 32), 32 * 7 * 7, 16, 16),
    ],
)
def test_paper_sizes_are_the_write_ups(name, kernel, widths, flat, latent, encoded):
    expected = convolutions(kernel, *widths) + convolutions(kernel, *widths[::-1])
    expected += (flat + 1) * encoded + (latent + 1) * flat
    model = network(PAPER[name])
    assert sum(p.numel() for p in model.parameters()) == expected
    assert model.rebuild(model.mean_image[None]).shape == model.mean_image[None].shape


def test_a_decoder_can_start_from_the_empty_image():
    x = log_images(image_tensors(random_jets([50])))
    for empty in (True, False):
        model = network(SMOKE["swd"].model_copy(update={"start_empty": empty}))
        assert model.rebuild(x).any() != empty


def test_the_gain_only_rescales_the_first_and_the_last_layer():
    x = log_images(image_tensors(random_jets([50, 300])))
    scaled, plain = (network(SMOKE["swd"].model_copy(update={"gain": g})) for g in (100, 1))
    with torch.no_grad():
        plain.encoder[0].weight *= 100
        for parameter in plain.decoder[-1].parameters():
            parameter /= 100
    torch.testing.assert_close(scaled.rebuild(x), plain.rebuild(x))


@pytest.mark.parametrize("name", ["vae", "swd"])
def test_an_autoencoder_whose_relus_are_dead_is_no_result(name, table):
    model = network(SMOKE[name])
    with torch.no_grad():
        [layer for layer in model.decoder if hasattr(layer, "bias")][-2].bias.fill_(-100)
    with pytest.raises(CalolabError, match="gives the same rebuilt image whatever its input"):
        Trainer(model, EventTable([table]), 1).fit()


def test_no_constant_image_beats_the_weighted_mean(table):
    model, rows = network(SMOKE["vae"]), np.arange(32)
    model.fit_preprocessing(EventTable([table]), rows)
    x = model.images(image_tensors(EventTable([table]).take(rows)))
    constant = model.mean_image[None].clone().requires_grad_()
    (slope,) = torch.autograd.grad(model.error(constant, x).sum() * constant.numel(), constant)
    assert slope.abs().max() < 1e-3


def test_images_are_the_log_of_the_hdf5_files_values():
    jets = random_jets([50, 0, 3])
    np.testing.assert_allclose(
        log_images(image_tensors(jets)), np.log1p(images_of(jets) / 100), 1e-6
    )


def test_vae_loss_is_its_formula():
    model, batch = network(SMOKE["vae"]), image_tensors(random_jets([50, 0, 3]))
    x = model.images(batch)
    assert x.amax(dim=(1, 2, 3)).tolist() == [1, 0, 1]
    mu, log_variance = model.encoder(x).chunk(2, dim=1)
    posterior = Normal(mu, (log_variance / 2).exp())
    torch.manual_seed(1)
    weighted = ((1 + 20 * x) * (model.decoder(posterior.rsample()) - x) ** 2).mean()
    kl = kl_divergence(posterior, Normal(0, 1)).mean()
    torch.manual_seed(1)
    torch.testing.assert_close(
        model.loss(batch), {"loss": weighted + 0.001 * kl, "recon": weighted, "kl": kl}
    )


def test_centroids_ignore_negative_pixels():
    image = torch.zeros(1, 3, 9, 9)
    image[0, 0, 1, 2], image[0, 2, 5, 6], image[0, 1, 8, 8] = 3, 1, -7
    assert centroids(image).tolist() == [[2, 3]]


def test_a_perfect_decoding_survives_the_thresholds(table):
    model, jets = network(SMOKE["swd"]), EventTable([table]).take(np.arange(32))
    model.fit_preprocessing(EventTable([table]), np.arange(32))
    x = log_images(image_tensors(jets))
    torch.testing.assert_close(model.mean_image, x.mean(dim=0))
    back = model.as_jets(x + 1e-5 * torch.randn_like(x))
    assert back.counts.sum() == pytest.approx(jets.counts.sum(), rel=0.02)
    assert energies_of(back).sum() == pytest.approx(energies_of(jets).sum(), rel=0.01)


def test_the_generator_learns_while_its_autoencoder_stays(table, tmp_path_factory):
    frozen = SMOKE["swd"].model_copy(update={"generator": None})
    own = dict(SMOKE["swd"].generator) | {"steps": 40, "validations": 4, "autoencoder": frozen}
    first, second = (tmp_path_factory.mktemp("stage") / "model.safetensors" for _ in range(2))
    jobs.train(first, "jets", frozen.model_dump(), [table], 1, "cpu")
    start = Start(first, "autoencoder.")
    jobs.train(second, "jets", LatentGenerator(**own).model_dump(), [table], 1, "cpu", None, start)
    kept = read_model(second).autoencoder.state_dict()
    torch.testing.assert_close(kept, read_model(first).state_dict(), rtol=0, atol=0)
    history = read_card(second)["history"]
    assert history[-1]["train_loss"] < history[0]["train_loss"] / 2


def test_a_part_of_the_training_jets_holds_no_test_jet(table, tmp_path):
    parts = []
    for count in (10, 20):
        counts = [("train", count), ("validation", 100)]
        write_subset(path := tmp_path / f"{count}.arrow", [table], counts, seed=1)
        part = EventTable([path])
        assert np.bincount(part.column("split"), minlength=len(SPLITS)).tolist() == [count, 8, 0]
        parts.append(set(part.column("event")))
    assert parts[0] < parts[1]
