"""What a change reruns, by dry run, on a copy of a finished run and of the code."""

import os
import re
import shutil

import pytest

from calolab.paths import example_file
from support import CHECKOUT, ONLY_VIC, STUDIES, calolab, copy_code, edit, job_counts, planned_jobs

PUBLISH = {"report_publish": 1}
REPORT = {"antineutron_gather": 1} | PUBLISH
RESULTS = {"antineutron_evaluate": 1, "antineutron_present": 2, "antineutron_claims": 1} | REPORT
VIC = {"antineutron_train": 1, "antineutron_predict": 2, "antineutron_gradcam": 1} | RESULTS
EVENTS = {"antineutron_count": 1, "antineutron_baseline": 6, "antineutron_describe": 1} | VIC
EVENTS["antineutron_ranges"] = 1


@pytest.fixture
def copy(vic_run, tmp_path):
    """With new time stamps, in no useful order."""
    shutil.copytree(vic_run, tmp_path, True, None, shutil.copy, dirs_exist_ok=True)
    copy_code(tmp_path)
    return tmp_path


def run(folder, *words):
    environment = os.environ | {"PYTHONPATH": str(folder / "code/workflow")}
    return calolab(folder, "run", "--preset", "smoke", *ONLY_VIC, *words, env=environment)


def reruns(folder, *words):
    return job_counts(run(folder, "-n", *words))


def test_comments_docstrings_cores_key_order_and_time_stamps_rerun_nothing(copy):
    for path in (copy / "code/workflow").rglob("*.py"):
        path.write_text("# a remark\n" + path.read_text().replace('"""The ', '"""Just the '))
    for path in (copy / "code/workflow/rules").iterdir():
        path.write_text(path.read_text() + "\n# a remark\n")
    for shard in copy.glob("work/*/simulate/*/events.root"):
        shard.touch()
    (copy / "c.yaml").write_text("antineutron: {splits: {test: 0.2, validation: 0.1}}\nseed: 1\n")
    assert reruns(copy, "-np", "--cores", "7", "--configfile", "c.yaml") == {}


def test_losing_snakemakes_records_hides_no_change_and_invents_none(copy):
    shutil.rmtree(copy / ".snakemake")
    assert reruns(copy) == {}
    assert reruns(copy, "--set", "antineutron.models.vic.lr=0.01") == VIC


def test_deleted_results_come_back_also_when_work_is_a_link(copy):
    (copy / "scratch/mine").mkdir(parents=True)
    (copy / "work").symlink_to((copy / "work").rename(copy / "scratch/mine/elsewhere"))
    shutil.rmtree(copy / "results/smoke/models")
    assert reruns(copy) == {"report_publish": 1}
    shutil.rmtree(copy / "work/antineutron/gather")
    run(copy)
    assert (copy / "results/smoke/models/antineutron/vic.safetensors").stat().st_size > 1000


def test_a_forced_job_reruns_what_follows(copy):
    assert (
        reruns(copy, "--forcerun", "gradcam")
        == {"antineutron_gradcam": 1, "antineutron_present": 1} | REPORT
    )
    forced = reruns(copy, "--forcerun", "train")
    assert {step: n for step, n in forced.items() if not step.startswith(("herd", "jets"))} == VIC


def test_a_figures_style_reruns_figures_and_report(copy):
    edit(copy, "plotting/style.py", "#0072B2", "#0072B3")
    steps = {"describe": 1, "present": 2, "gather": 1}
    figures = {f"{s}_{step}": n for s in STUDIES for step, n in steps.items()}
    assert reruns(copy) == figures | {"herd_describe": 2} | REPORT


def test_a_models_code_reruns_it_and_what_follows(copy):
    edit(copy, "nn/retina.py", "0.25, 2", "0.25, 3")
    assert reruns(copy) == VIC


def test_the_images_code_reruns_the_models_that_read_them(copy):
    edit(copy, "studies/antineutron/inputs/images.py", "share.clip(0)", "share.clip(0, 1)")
    assert reruns(copy) == VIC


def test_a_features_code_reruns_feature_tables_and_the_models_that_read_them(copy):
    edit(
        copy, "studies/herd/features/paper_features.py", "ROUNDING_CM = 1e-6", "ROUNDING_CM = 2e-6"
    )
    done = run(copy, "-n")
    assert {label for _, step, label in planned_jobs(done) if step == "train"} == {
        "xgboost_low",
        "xgboost_high",
        "combined",
    }
    steps = {
        "feature_shard",
        "train",
        "baseline",
        "predict",
        "evaluate",
        "claims",
        "present",
        "gather",
    }
    assert job_counts(done).keys() == {f"herd_{step}" for step in steps} | PUBLISH.keys()


def test_more_trials_keep_those_already_done(copy):
    more = reruns(copy, "--set", "herd.models.transformer.search.trials=3")
    assert (more["herd_trial"], more["herd_tell"], more["herd_train"]) == (2, 2, 2)  # one a band


def test_a_models_setting_reruns_it_and_is_announced(copy):
    done = run(copy, "-n", "--set", "antineutron.models.vic.box_cells=5")
    assert job_counts(done) == VIC
    assert re.search(
        r"since the last smoke run: antineutron.models.vic.box_cells 10.0 → 5.0$", done.stdout, re.M
    )


def test_more_events_simulate_the_new_shards_only(copy):
    new_shard = {"antineutron_simulate": 1, "antineutron_convert": 1, "antineutron_image_shard": 1}
    # Clustering and the centroid learn nothing, so their `no_partners` predictions stand.
    expected = new_shard | EVENTS | {"antineutron_baseline": 4}
    assert reruns(copy, "--set", "antineutron.events=180") == expected


def test_a_detector_setting_reruns_that_study_only(copy):
    expected = {"antineutron_simulate": 3, "antineutron_convert": 3} | EVENTS
    expected["antineutron_image_shard"] = 2  # of the training sample
    assert reruns(copy, "--set", "antineutron.simulation.noise_mev=0.3") == expected


def test_an_input_file_counts_by_content_and_going_back_finds_the_old_results(copy):
    before = (copy / "results/smoke/metrics.csv").read_bytes()
    (copy / "results/smoke/my notes.txt").write_text("keep")
    first, second = example_file("antineutron"), CHECKOUT / "tests/released/antineutron/events.root"
    shutil.copy(first, copy / "mine.root")
    external = ("--set", "antineutron.external.mine=mine.root")
    run(copy, *external)
    assert (copy / "results/smoke/figures/antineutron_against_mine.png").exists()

    shutil.copy(first, copy / "mine.root")
    assert reruns(copy, *external) == {}
    shutil.copy(second, copy / "mine.root")
    done = run(copy, "-n", *external)
    assert re.search("the content of .*mine.root", done.stdout)
    evaluation = {"antineutron_convert": 1, "antineutron_baseline": 3, "antineutron_predict": 1}
    reading = {"antineutron_repeats": 1, "antineutron_distinct": 1, "antineutron_describe": 2}
    assert job_counts(done) == evaluation | reading | RESULTS

    assert reruns(copy) == {"report_publish": 1}
    run(copy)
    assert (copy / "results/smoke/metrics.csv").read_bytes() == before
    assert not (copy / "results/smoke/figures/antineutron_against_mine.png").exists()
    assert (copy / "results/smoke/my notes.txt").read_text() == "keep"
