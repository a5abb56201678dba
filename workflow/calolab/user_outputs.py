"""The one rule for a command's output: it replaces only an empty file, or what calolab wrote."""

import os
import shutil
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from calolab.errors import CalolabError
from calolab.files import atomic

TREE, GENERATED = "predictions", "calolab.generated"


def _are_predictions(columns: Sequence[str]) -> bool:
    return "event" in columns[:2] and list(columns[-2:]) == ["entry", "file"]


def _our_csv(path: Path) -> bool:
    with path.open(encoding="ascii") as file:
        return _are_predictions(file.readline(10_000).strip().split(","))


def _our_parquet(path: Path) -> bool:
    from pyarrow import parquet

    with path.open("rb") as file:
        schema = parquet.read_schema(file)
    return _are_predictions(schema.names) and not schema.metadata


def _our_root(path: Path) -> bool:
    import uproot

    with path.open("rb") as handle:
        file = uproot.open(handle)
        return file.keys(cycle=False) == [TREE] and _are_predictions(file[TREE].keys())


def _our_hdf5(path: Path) -> bool:
    import h5py

    with h5py.File(path, locking=False) as file:
        return sorted(file) == sorted(file.attrs[GENERATED])


def _our_onnx(path: Path) -> bool:
    import onnx

    entries = onnx.load_from_string(path.read_bytes()).metadata_props
    return any(entry.key == "calolab.study" for entry in entries)


def _our_png(path: Path) -> bool:
    from PIL import Image

    with Image.open(path) as image:
        return image.info["Software"] == "calolab"


RECOGNISERS: dict[str, Callable[[Path], bool]] = {
    ".csv": _our_csv,
    ".parquet": _our_parquet,
    ".root": _our_root,
    ".h5": _our_hdf5,
    ".hdf5": _our_hdf5,
    ".onnx": _our_onnx,
    ".png": _our_png,
}


def _is_replaceable(path: Path) -> bool:
    try:
        return path.is_file() and (
            not path.stat().st_size or RECOGNISERS[path.suffix.lower()](path)
        )
    except Exception:  # a damaged file can raise anything, and may still be someone's data
        return False


def refuse_to_replace(path: Path) -> None:
    if path.exists() and not _is_replaceable(path):
        raise CalolabError(f"{path} exists, and calolab did not write it; choose another output")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise CalolabError(f"{path} is read-only; choose another output")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path, which takes the place and the permissions of `path` once it is whole."""
    refuse_to_replace(path)
    try:
        with atomic(path.resolve()) as scratch:  # a link stays a link
            if path.exists():  # first, so that private results are never open to others
                scratch.touch()
                shutil.copymode(path, scratch)
            yield scratch
            refuse_to_replace(path)  # hours may have passed
    except OSError as error:
        raise CalolabError(f"cannot write {path}: {error.strerror or error}") from error
