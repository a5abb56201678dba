"""What needs a card. Without one, nothing is measured."""

from collections.abc import Iterator
from functools import partial

import torch

from benchmarks import inputs
from benchmarks.timing import Bench, Result
from calolab.training.loop import Trainer

STEPS = 10
IMAGES_ON_A_CARD = 16  # the paper's 128, over its eight cards


def _steps(trainer: Trainer, count: int = STEPS) -> None:
    for _ in range(count):
        trainer.take_step(trainer.table.take(trainer.order[trainer.state.step]))
    torch.cuda.synchronize()


def _trainer(bench: Bench, study: str, name: str, **changes: object) -> Trainer:
    network = inputs.fresh_network(study, name, "paper", **changes).cuda()
    return Trainer(network, inputs.table(bench, study), seed=1)


def on_gpu(bench: Bench) -> Iterator[Result]:
    if not torch.cuda.is_available():
        return
    card = torch.cuda.get_device_name()
    vic = partial(_trainer, bench, "antineutron", "vic", batch_size=IMAGES_ON_A_CARD)
    plain = vic(mixed_precision=False)
    times, _ = bench.race(partial(_steps, vic(compile=True)), partial(_steps, plain))
    del plain
    size = f"{STEPS * IMAGES_ON_A_CARD} images, {card}"
    yield Result("training the paper's ViC", size, times[0], "float32, eager", times[1], 1 / 3)

    for study in ("antineutron", "herd", "jets"):
        families = {
            m.architecture: n for n, m in getattr(inputs.config("paper"), study).models.items()
        }
        for architecture in sorted(families.keys() - {"xgboost", "combined", "mnist_swd"}):
            trainer = _trainer(bench, study, families[architecture], batch_size=4, steps=STEPS)
            (seconds,), _ = bench.race(partial(_steps, trainer, 1))
            yield Result(f"a training step of {study} {architecture}", f"4 events, {card}", seconds)
