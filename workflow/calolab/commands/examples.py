"""A few simulated events of each study, shipped so that a newcomer has a file for `predict`."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from calolab.commands.models import code_of
from calolab.config import load_config
from calolab.paths import example_file
from calolab.seeds import derive

EVENTS = 40


def _simulate(name: str, output: Path) -> None:
    study = load_config({}).study(name)
    seed = derive(study.seed, "examples") % 2**31  # so that no model has trained on them
    arguments = study.simulated()[0].arguments
    code_of(study, study.simulate)(output=output, seed=seed, first=0, count=EVENTS, **arguments)


def renew_examples(studies: list[str], folder: Path) -> None:
    # Geant4 can be set up only once in a process.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for study in studies:
            pool.submit(_simulate, study, path := folder / example_file(study).name).result()
            print(f"shipped {path}")
