"""The one rule for a command's output: it replaces only an empty file, or what calolab wrote."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from calolab.errors import CalolabError
from calolab.files import atomic

TREE, GENERATED = "predictions", "calolab.generated"


def _csv_columns(path: Path) -> list[str]:
    with path.open(encoding="ascii", errors="replace") as file:
        return file.readline(10_000).strip().split(",")


def _parquet_columns(path: Path) -> list[str]:
    from pyarrow import parquet

    with path.open("rb") as file:
        schema = parquet.read_schema(file)
    return [] if schema.metadata else schema.names


def _root_columns(path: Path) -> list[str]:
    import uproot

    with path.open("rb") as handle:
        file = uproot.open(handle)
        return file[TREE].keys() if file.keys(cycle=False) == [TREE] else []


def _are_predictions(columns: Sequence[str], predicted: Collection[str]) -> bool:
    """With no column that a user added."""
    own = [name for name in columns if name not in ("run", "outside")]
    return own[:1] + own[-2:] == ["event", "entry", "file"] and {*own[1:-2]} <= {*predicted}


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


COLUMNS_IN = {".csv": _csv_columns, ".parquet": _parquet_columns, ".root": _root_columns}
RECOGNISERS: dict[str, Callable[[Path], bool]] = {
    ".h5": _our_hdf5,
    ".hdf5": _our_hdf5,
    ".onnx": _our_onnx,
    ".png": _our_png,
}


def _is_replaceable(path: Path, predicted: Collection[str]) -> bool:
    try:
        if not (path.is_file() and path.stat().st_size):
            return path.is_file()
        if (suffix := path.suffix.lower()) in COLUMNS_IN:
            return _are_predictions(COLUMNS_IN[suffix](path), predicted)
        return RECOGNISERS[suffix](path)
    except Exception:  # a damaged file can raise anything, and may still be someone's data
        return False


def refuse_to_replace(path: Path, predicted: Collection[str] = ()) -> None:
    """`predicted` names the columns that any model gives."""
    if path.exists() and not _is_replaceable(path, predicted):
        whose = "calolab did not write it" + " with this model's columns" * bool(predicted)
        raise CalolabError(f"{path} exists, and {whose}; choose another output")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise CalolabError(f"{path} is read-only; choose another output")


@contextmanager
def replacing(path: Path, predicted: Collection[str] = ()) -> Iterator[Path]:
    """A scratch path, which takes the place and the permissions of `path` once it is whole."""
    refuse_to_replace(path, predicted)
    try:
        with atomic(path.resolve()) as scratch:  # a link stays a link
            if path.exists():  # first, so that private results are never open to others
                scratch.touch()
                shutil.copymode(path, scratch)
            yield scratch
            refuse_to_replace(path, predicted)  # hours may have passed
    except OSError as error:
        raise CalolabError(f"cannot write {path}: {error.strerror or error}") from error
