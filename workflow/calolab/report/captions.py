"""The captions of a study's tables and figures, for `snakemake --report`."""

from pathlib import Path

from calolab.files import read_json


class Captions:
    """An object, since Snakemake would call a function among a rule's `params`."""

    def of(self, gathered: str, file: str) -> str:
        """`file` is a table's or a figure's name, with its suffix."""
        return " ".join(read_json(Path(gathered, "captions.json"))[file].split())
