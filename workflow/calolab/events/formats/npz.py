"""NumPy's .npz, streamed: `np.load` would unpack a whole array at once."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from calolab.events.formats.named_arrays import FormatError, NamedArrays


def _header(name: str, member: IO[bytes]) -> tuple[tuple[int, ...], bool, Any]:
    old = npy.read_magic(member) == (1, 0)
    read = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, fortran, dtype = read(member)
    if dtype.hasobject or not shape:
        raise FormatError(f"its {name} is no array of numbers; pad lists with zeros to one length")
    return shape, fortran, dtype


class Archive(NamedArrays):
    def __init__(self, file: ZipFile) -> None:
        self.file, self.names = file, [name.removesuffix(".npy") for name in file.namelist()]

    def length(self, name: str) -> int:
        with self.file.open(f"{name}.npy") as member:
            return _header(name, member)[0][0]

    def pieces(self, name: str, size: int) -> Iterator[Any]:
        with self.file.open(f"{name}.npy") as member:
            shape, fortran, dtype = _header(name, member)
            if fortran:  # no row is whole before the last column has been read
                whole = np.frombuffer(member.read(), dtype).reshape(shape, order="F")
                yield from (whole[start : start + size] for start in range(0, shape[0], size))
                return
            for start in range(0, shape[0], size):
                piece = (min(size, shape[0] - start), *shape[1:])
                content = member.read(math.prod(piece) * dtype.itemsize)
                yield np.frombuffer(content, dtype).reshape(piece)


@contextmanager
def open_npz(path: Path) -> Iterator[Archive]:
    with ZipFile(path) as file:
        yield Archive(file)
