from functools import cache

import pytest

from apply.samples import predict, untrained, write_clean


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """`model(study)` is the file of a small, untrained hit network."""
    folder = tmp_path_factory.mktemp("models")
    return cache(lambda study: untrained(folder / f"{study}.safetensors", study))


@pytest.fixture(scope="session")
def clean(tmp_path_factory, model):
    """`clean(study)` is that network's predictions for the clean file."""
    path = tmp_path_factory.mktemp("clean") / "clean.root"
    return cache(lambda study: predict(study, model(study), write_clean(study, path)))
