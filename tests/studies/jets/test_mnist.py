import gzip
import struct

import numpy as np
import pytest

from calolab.errors import CalolabError
from calolab.studies.jets.inputs.mnist import read_digits

IMAGES = np.random.default_rng(0).integers(0, 2, (6, 28, 28), np.uint8) * 51
LABELS = np.array([4, 1, 0, 0, 9, 4], np.uint8)


@pytest.fixture
def files(tmp_path):
    contents = {
        "images": struct.pack(">4I", 2051, 6, 28, 28) + IMAGES.tobytes(),
        "labels": struct.pack(">2I", 2049, 6) + LABELS.tobytes(),
    }
    for name, content in contents.items():
        (tmp_path / f"train-{name}").write_bytes(content)
        (tmp_path / f"train-{name}.gz").write_bytes(gzip.compress(content))
    return sorted(tmp_path.iterdir())


def test_standard_files_count_once_whether_packed_or_not(files):
    digits = read_digits(files, [0, 4])
    assert digits.columns["y"].tolist() == [4, 0, 0, 4]
    assert digits.sum(digits.hits["ink"]) == pytest.approx(IMAGES[[0, 2, 3, 5]].sum((1, 2)) / 255)


def test_bad_files_are_named(files):
    with pytest.raises(CalolabError, match=r"train-images.*needs its file of labels"):
        read_digits(files[:1], [0])
    for path, fault in zip(files[:2], ["is cut short", "cannot be read"], strict=True):
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(CalolabError, match=f"{path.name} {fault}"):
            read_digits([path], [0])
    files[0].write_text("label,pixel0,pixel1,pixel2")
    with pytest.raises(CalolabError, match="not an MNIST file"):
        read_digits(files, [0])
