import subprocess
import sys

import numpy as np
import pytest
import torch

import toy_training
from calolab.errors import CalolabError
from calolab.settings import Training
from calolab.training.device import choose_device
from calolab.training.loop import Trainer
from calolab.training.schedule import BatchOrder, learning_rate
from support import CHECKOUT
from toy_training import Line, line_table, train_with_dropout


def test_it_finds_the_least_squares_line_and_never_sees_test_events(tmp_path):
    table, network = line_table(tmp_path / "events"), Line()
    history = Trainer(network, table, 1).fit()
    events = table.take(np.flatnonzero(table.column("split") == 0))
    expected = np.polyfit(events.sum(events.hits["x"]), events.columns["y"], 1)
    assert [p.item() for p in network.parameters()] == pytest.approx(expected, abs=0.02)
    assert [entry["step"] for entry in history] == list(range(30, 301, 30))
    assert history[-1]["train_loss"] == pytest.approx(0.1**2, rel=0.2)
    assert network.seen == {0, 1}


def test_it_stops_early_and_keeps_the_best_weights(tmp_path):
    table, network = line_table(tmp_path / "events", validation_sign=-1), Line(lr=0.01, patience=2)
    history = Trainer(network, table, 1).fit()
    assert len(history) == 3
    held_out = table.take(np.flatnonzero(table.column("split") == 1))
    assert network.loss(network.batch(held_out))["loss"].item() == pytest.approx(
        history[0]["score"]
    )


def test_it_stops_when_the_loss_is_no_number(tmp_path):
    with pytest.raises(CalolabError, match=r"loss became (inf|nan) at step \d+; try a lower lr"):
        Trainer(Line(optimizer="sgd", lr=1e6), line_table(tmp_path / "events"), 1).fit()


class TwoHeads(Line):
    """Beside the line, a head whose ReLU is dead."""

    def predict(self, batch):
        return super().predict(batch) | {"energy": 3 + (-batch["x"].square()).relu()[:, 0]}


def test_a_network_that_ignores_its_input_has_failed(tmp_path):
    network = Line(steps=2)
    network.layers.insert(0, torch.nn.Threshold(1e9, 0))
    with pytest.raises(CalolabError, match="training failed: the network gives the same y what"):
        Trainer(network, line_table(tmp_path / "events"), 1).fit()


def test_so_has_one_with_a_dead_head_once_it_has_had_time_to_learn(tmp_path):
    table = line_table(tmp_path / "events")
    assert Trainer(TwoHeads(steps=2), table, 1).fit()[-1]["step"] == 2
    with pytest.raises(CalolabError, match="gives the same energy whatever its input"):
        Trainer(TwoHeads(), table, 1).fit()


def test_killed_and_resumed_equals_left_alone(tmp_path, capsys):
    for name in ("alone", "killed"):
        line_table(tmp_path / name / "events")
    command = [sys.executable, toy_training.__file__, tmp_path / "killed", "47"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        assert "kill me\n" in job.stdout
        job.kill()
    resumed_history, resumed = train_with_dropout(tmp_path / "killed")
    assert "resuming from step 40" in capsys.readouterr().out
    history, weights = train_with_dropout(tmp_path / "alone")
    assert resumed_history == history
    torch.testing.assert_close(resumed, weights, rtol=0, atol=0)


def test_a_failed_process_ends_the_whole_training():
    code = "from toy_training import *; from calolab.training.distributed import *; "
    code += "run_distributed(2, 'gloo', second_process_fails)"
    options = {"cwd": CHECKOUT / "tests", "capture_output": True, "text": True, "timeout": 300}
    assert (
        "the second card is full" in subprocess.run([sys.executable, "-c", code], **options).stderr
    )


def test_schedules_are_torchs():
    def torchs(scheduler, **options):
        optimizer = torch.optim.SGD([torch.zeros(1)], lr=0.1)
        schedule, rates = scheduler(optimizer, **options), []
        for _ in range(24):
            rates.append(optimizer.param_groups[0]["lr"])
            optimizer.step()
            schedule.step()
        return pytest.approx(rates)

    def ours(schedule):
        settings = Training(architecture="", lr=0.1, steps=24, batch_size=1, schedule=schedule)
        return [learning_rate(settings, step) for step in range(24)]

    assert ours("cosine") == torchs(torch.optim.lr_scheduler.CosineAnnealingLR, T_max=24)
    assert ours("stairs") == torchs(torch.optim.lr_scheduler.MultiStepLR, milestones=[16, 22])


def test_an_epoch_holds_each_event_once_and_grouping_saves_padding():
    rows, lengths = np.arange(0, 1280, 2), np.random.default_rng(0).integers(1, 1000, 1280)
    plain, grouped = (
        np.array([BatchOrder(rows, 16, 1, by)[step] for step in range(40)])
        for by in (None, lengths)
    )
    assert sorted(plain.ravel()) == sorted(grouped.ravel()) == rows.tolist()
    assert lengths[grouped].max(axis=1).mean() < 0.6 * lengths[plain].max(axis=1).mean()


@pytest.mark.parametrize(
    ("wanted", "available", "chosen"),
    [("auto", True, "cuda"), ("auto", False, "cpu"), ("cpu", True, "cpu"), ("cuda", True, "cuda")],
)
def test_the_device_is_chosen(monkeypatch, wanted, available, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    assert choose_device(wanted).type == chosen
