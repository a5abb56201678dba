"""Results folders made by the real report job, from metrics that a test chooses."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from calolab.config import STUDIES, load_config
from calolab.pipeline.fingerprints import Fingerprints
from calolab.pipeline.plan import Plan
from calolab.pipeline.publish import publish
from calolab.pipeline.published import study_claims
from calolab.report.build import build
from calolab.report.claims import write_verdicts
from calolab.report.intervals import Estimate
from calolab.report.metrics import Metric, write_metrics
from calolab.report.plan import public_settings
from calolab.report.stages import stages_of
from calolab.training.model_card import FORMAT_KEY

ROWS = {
    "antineutron test vic mab_deg": (12.84, 12.00, 13.74),
    "antineutron test hitnet mab_deg": (10.51, 9.81, 11.23),
    "antineutron test clustering mab_deg": (15.53, 14.54, 16.55),
    "antineutron besiii vic mab_deg": (12.1, 7.0, 18.0),
    "herd low xgboost accuracy_pct": (98.98, 97.79, 99.53),
    "herd low combined accuracy_pct": (99.66, 98.77, 99.91),
    "jets test hitnet auc": (0.83, 0.81, 0.85),
    "jets test sparse_swd classifier_auc": (0.66, 0.64, 0.68),
}
SHIPPED = {"antineutron": ["hitnet"], "herd": ["combined"], "jets": ["hitnet", "sparse_swd"]}


def metrics_of(rows):
    return [Metric(*key.split(), Estimate(*map(float, e)), 1000) for key, e in rows.items()]


def toy_results(folder, rows=ROWS, preset="quick", sections=(), weights=10, source="simulate"):
    work, metrics = Path(f"{folder}-work"), metrics_of(rows)
    studies = [study for study in STUDIES if any(m.study == study for m in metrics)]
    plan, models = Plan(), {}
    for study in studies:
        write_metrics(own := work / f"{study}.csv", [m for m in metrics if m.study == study])
        write_verdicts(work / f"{study}.json", study_claims(study), [own], lambda term: None)
        plan.add(f"{study}/{source}", "all", "calolab.seeds:derive", "events")
        models[study] = {name: work / f"{study}_{name}.safetensors" for name in SHIPPED[study]}
        for path in models[study].values():
            card = json.dumps({"version": 1, "parameters": weights})
            safetensors.numpy.save_file({"w": np.ones(weights, "f4")}, path, {FORMAT_KEY: card})
    build(
        work / "built",
        metrics=[work / f"{study}.csv" for study in studies],
        verdicts={study: work / f"{study}.json" for study in studies},
        sections=list(sections),
        models=models,
        job_folders=[str(job.folder) for job in plan.jobs.values()],
        stages=stages_of(plan.jobs.values(), Fingerprints(work / "memory")),
        config=public_settings(load_config({"preset": preset}), studies),
        input_files=[],
        template="",
    )
    # As from a clean commit, whatever the state of this checkout.
    origin = json.loads((work / "built/provenance.json").read_text())
    (work / "built/provenance.json").write_text(json.dumps(origin | {"commit": "0" * 40}))
    publish(work / "built", folder, work / "publish/stamp.json")
    return folder
