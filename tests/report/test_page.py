"""The page in a real browser, and the files beside it."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from calolab.commands.running.overrides import settings_of
from calolab.commands.running.workflow import Run
from calolab.config import load_config, merge, parse_assignment
from calolab.measures.intervals import Estimate
from calolab.pipeline.plan import upstream
from calolab.plotting.saving import save_figure
from calolab.plotting.style import panels, plain
from calolab.report.page.job_graph import BOX_HEIGHT, layout, study_edges
from calolab.report.sections.latex import escape, latex_table
from calolab.report.sections.section import Section
from report.toy_results import ROWS, toy_results
from support import CHECKOUT, STUDIES, calolab

SAMPLE = "<script>"
PHONE_WIDTH = 360
# The report has no script of its own, so a frame around it does the looking.
INSPECTOR = """<link rel="icon" href="data:,"><pre id="seen"></pre>
<iframe src="{url}" width="{width}" onload="
  const page = this.contentDocument, all = (what) => [...page.querySelectorAll(what)];
  seen.textContent = JSON.stringify({{
    text: page.body.innerText,
    width: page.documentElement.scrollWidth,
    scripts: all('script').length,
    images: all('img').map((image) => [image.src.slice(0, 5), image.naturalWidth]),
    links: all('a').map((link) => link.getAttribute('href')),
    anchors: all('[id]').map((element) => '#' + element.id),
  }})"></iframe>"""


def opened(folder, scratch):
    """What Chromium sees of the report at a phone's width, once nothing in it is broken."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    frame = scratch / "inspector.html"
    frame.write_text(INSPECTOR.format(url=(folder / "report.html").as_uri(), width=PHONE_WIDTH))
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--enable-logging=stderr",
        "--dump-dom",
    ] + ["--no-sandbox"] * (os.geteuid() == 0)
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={scratch / 'profile'}"]
    done = subprocess.run(
        [chromium, *flags, frame.as_uri()], capture_output=True, text=True, timeout=300, check=True
    )
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []
    seen = json.loads(html.unescape(re.search('id="seen">(.*?)</pre>', done.stdout, re.S)[1]))
    assert seen["scripts"] == 0
    assert seen["width"] <= PHONE_WIDTH
    assert all(width > 0 for _, width in seen["images"])
    links = set(seen["links"]) - set(seen["anchors"])
    assert [link for link in links if not (folder / link).is_file()] == []
    return seen


def test_a_real_report_opens_offline_with_every_table_and_figure(smoke_run, tmp_path):
    folder = smoke_run(*STUDIES) / "results/smoke"
    seen = opened(folder, tmp_path)
    assert [source for source, _ in seen["images"]] == ["data:"] * len([*folder.glob("*/*.png")])
    beside = [*folder.glob("tables/*"), *folder.glob("figures/*")]
    assert {str(path.relative_to(folder)) for path in beside} <= set(seen["links"])


def test_one_studys_report_shows_a_hostile_name_as_text(tmp_path):
    with Section(tmp_path / "section", "herd") as section:
        section.title("Showers")
        section.table(SAMPLE, f"Of {SAMPLE}.", [{"sample": SAMPLE, "AUC": Estimate(0.9, 0.8, 1)}])
        figure, (axis,) = panels()
        axis.set_title(plain(SAMPLE))
        section.figure(SAMPLE, f"Of {SAMPLE}.", figure)
    rows = {key: row for key, row in ROWS.items() if key.startswith("herd")}
    rows[f"herd {SAMPLE} combined auc"] = (0.9, 0.8, 1)
    folder = toy_results(tmp_path / "my results", rows, sections=[tmp_path / "section"])
    seen = opened(folder, tmp_path)
    assert seen["text"].count(SAMPLE) == 4  # in the scale, two captions and a cell
    assert len(seen["images"]) == 1
    order = ["Scale and limits", "Claims", "Showers", "Costs", "Job graph", "Provenance"]
    assert [line for line in seen["text"].splitlines() if line in order][-6:] == order
    assert "ViC" not in seen["text"]


def test_figures_that_would_overfill_the_page_load_from_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr("calolab.report.page.page.MAX_PAGE_BYTES", 150_000)
    with Section(tmp_path / "section", "herd") as section:
        for name, side in {"noise": 400, "plain": 2}.items():
            figure, (axis,) = panels(height=6)
            axis.imshow(np.random.default_rng(0).random((side, side)))
            section.figure(name, "", figure)
    page = toy_results(tmp_path / "results", sections=[tmp_path / "section"]) / "report.html"
    assert page.stat().st_size <= 150_000
    assert re.findall(r'src="([^;"]*)', page.read_text()) == [
        "figures/herd_noise.png",
        "data:image/png",
    ]


def test_a_dense_figure_gives_a_small_pdf_with_the_same_bytes_and_a_true_png(tmp_path):
    def dense():
        figure, (left, right) = panels(1, 2)
        points = np.random.default_rng(0).normal(size=(2, 20_000))
        left.scatter(*points, s=1)
        figure.colorbar(right.hist2d(*points, 60)[-1])
        return figure

    for name in "ab":
        size = save_figure(dense(), tmp_path / f"{name}.png")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert pdf == (tmp_path / "b.pdf").read_bytes()
    assert b"Date" not in pdf
    assert len(pdf) < 100_000
    dense().savefig(tmp_path / "full.png")
    ours, full = (Image.open(tmp_path / f"{name}.png").convert("RGB") for name in ("a", "full"))
    assert ours.size == size
    assert np.abs(np.asarray(ours, int) - np.asarray(full)).max() <= 24


def test_latex_keeps_names_as_text_and_sets_physics():
    assert escape(r"\input{x}_1 & 5% $") == r"\textbackslash{}input\{x\}\_1 \& 5\% \$"
    assert escape("p π⁻ n̄, Δφ") == r"p $\pi$${}^-$ \={n}, $\Delta$$\phi$"
    assert escape("-0.5 [-1e-05, 2] a--b") == "$-$0.5 {[}$-$1e-05, 2] a-{}-b"


@given(st.lists(st.text("\\{}$&#%_^~[]*\n a", max_size=12), min_size=2, max_size=2))
def test_no_cell_breaks_out_of_its_place_in_latex(cells):
    row = latex_table("", ["a", "b"], [cells]).split("\\midrule\n")[1].splitlines()[0]
    bare = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]\}", "", row.removesuffix(r" \\"))
    assert re.fullmatch(r"[a \]]* & [a \]]*", bare)


def test_the_graph_drops_implied_edges_and_marks_loops():
    after = {"a": [], "tell": ["trial"], "trial": ["a", "tell"], "train": ["a", "tell"]}
    stages = {f"s/{step}": {"after": [f"s/{a}" for a in inputs]} for step, inputs in after.items()}
    edges, repeated = study_edges("s", stages)
    assert repeated == {"s/tell", "s/trial"}
    assert edges == {
        "s/a": [],
        "s/trial": ["s/a"],
        "s/tell": ["s/trial"],
        "s/train": ["s/tell"],
        "report/build": ["s/train"],
    }


def test_each_studys_graph_shows_all_its_steps_and_no_boxes_overlap(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Run({"preset": "smoke"})
    for outputs in (job.order["arguments"] for job in run.gathered.values()):
        boxes = layout(study := outputs["study"], outputs["origin"]["stages"])["boxes"]
        jobs = upstream(run.gathered[study].after)
        steps = {job.step.split("/")[1] for job in jobs if job.step.startswith(study)}
        assert steps <= {label.split()[0] for label, *_ in boxes}
        for i, (_, x, y, width) in enumerate(boxes):
            for _, x2, y2, width2 in boxes[:i]:
                assert abs(y - y2) > BOX_HEIGHT or abs(x - x2) > (width + width2) / 2


@pytest.mark.parametrize("source", ["smoke", "quick", "desktop"])
def test_the_page_is_made_from_the_results_folder_alone(source, smoke_run, tmp_path):
    made = smoke_run(*STUDIES) if source == "smoke" else CHECKOUT
    original = made / ("results/smoke" if source == "smoke" else f"results/reference/{source}")
    shutil.copytree(original, tmp_path / "alone", ignore=shutil.ignore_patterns("*.html", "models"))
    calolab(tmp_path, "report", "alone")
    assert (tmp_path / "alone/report.html").read_text() == (original / "report.html").read_text()


def test_a_studys_command_gives_its_settings_and_names_no_path(tmp_path):
    study = {"events": {"low": 77}, "models": {"transformer": None, "xgboost": {"lr": 1e-3}}}
    study |= {"external": {"my beam.1": str(tmp_path / "a b.root")}}
    overrides = {"preset": "desktop", "seed": 4, "herd": study, "jets": {"events": 500}}
    config = load_config(overrides)
    words = shlex.split(settings_of(config, overrides, "herd")["command"])
    assert words[:5] == ["calolab", "run", "herd", "--preset", "desktop"]
    again = load_config(merge({"preset": "desktop"}, *map(parse_assignment, words[6::2])))
    assert again.seed == 4
    assert again.herd == config.herd.model_copy(update={"external": {"my beam.1": ["a b.root"]}})
