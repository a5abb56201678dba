"""What reading a file means in every study."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from calolab.events.table import Events
from calolab.progress import Progress


def counted(path: Path, chunks: Iterable[Events], unit: str = "events") -> Iterator[Events]:
    """Pass the chunks on, say now and then how far the file is, and at its end what it held."""
    progress, done = Progress(None, f"{unit} of {path.name}"), 0
    for chunk in chunks:
        yield chunk
        done += len(chunk)
        progress.update(done)
    print(f"{path}: {done:,} {unit} read, none dropped", flush=True)
