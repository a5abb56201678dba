"""Opening a file of any format. Its content decides which, as these go by many suffixes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from calolab.errors import CalolabError
from calolab.events.formats.named_arrays import FormatError, NamedArrays


def _opened(path: Path, usual: str, chosen: str | None) -> AbstractContextManager[NamedArrays]:
    """Only the library that this file needs is imported."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"root":
        from calolab.events.formats.root import open_root

        return open_root(path, usual, chosen)
    if magic == b"PAR1":
        from calolab.events.formats.parquet import open_parquet

        return open_parquet(path)
    if magic.startswith(b"PK"):
        from calolab.events.formats.npz import open_npz

        return open_npz(path)
    if path.suffix.lower() == ".json":
        from calolab.events.formats.json_records import open_json

        return open_json(path, usual, chosen)
    from calolab.events.formats.hdf5 import open_hdf5

    return open_hdf5(path, usual, chosen)


@contextmanager
def open_arrays(path: Path, usual: str, chosen: str | None) -> Iterator[NamedArrays]:
    """`chosen` is the user's tree, and `usual` the study's. Any fault gets the file's name."""
    try:
        with _opened(path, usual, chosen) as arrays:
            yield arrays
    except FormatError as fault:
        raise CalolabError(f"{path}: {fault}") from fault
    except CalolabError, MemoryError:
        raise
    except Exception as error:  # a damaged file can raise anything from inside its library
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise CalolabError(f"{path} is damaged or cut short ({reason})") from error
