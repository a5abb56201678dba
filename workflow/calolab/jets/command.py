"""`calolab generate`."""

from pathlib import Path

from calolab.errors import CalolabError
from calolab.paths import RESULTS
from calolab.training.model_card import read_card

PRESETS_BEST_FIRST = ("paper", "desktop", "quick", "smoke")
SUFFIXES = (".h5", ".hdf5")


def default_model() -> Path:
    for preset in PRESETS_BEST_FIRST:
        if (path := RESULTS / preset / "models/jets/swd.safetensors").exists():
            return path
    raise CalolabError(
        f"there is no trained generator under {RESULTS}/; "
        "run `calolab run jets` in this folder first, or give one with --model"
    )


def generate_command(count: int, output: Path, model: Path | None, seed: int) -> None:
    output, model = output.expanduser(), (model or default_model()).expanduser()
    if count < 1:
        raise CalolabError(f"-n must be at least 1, not {count}")
    if output.suffix.lower() not in SUFFIXES or output.is_dir():
        raise CalolabError(f"{output}: the output must be a file that ends in .h5 or .hdf5")
    read_card(model)
    if output.exists() and output.samefile(model):
        raise CalolabError(f"{output} is the model itself; choose another output")

    from calolab.jets.generate import generate_file  # torch takes seconds to import

    try:
        generate_file(output, model, count, seed)
    except OSError as error:
        raise CalolabError(f"cannot write {output}: {error.strerror or error}") from error
    print(f"calolab: {count:,} jets from {model} are in {output}")
