"""What the page opens with: the scale of each study, and the verdicts."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calolab.files import read_json
from calolab.report.intervals import Estimate
from calolab.report.results import Results
from calolab.report.section import Cell, Section
from calolab.report.verdicts import VERDICTS
from calolab.training.model_card import read_card

CAPTIONS = {
    "theirs": ("claims", "The paper's claims: a row for each comparison, with a 95% interval."),
    "ours": ("our_claims", "Our own models against the paper's, by the same rule."),
}


def scale(study: str, run: Results, about: dict[str, Any], models: list[Path]) -> dict[str, str]:
    tested: dict[str, int] = {}
    for m in (m for m in run.metrics if m.study == study):
        tested[m.sample] = max(m.n, tested.get(m.sample, 0))
    facts = {
        "Events": f"{run.simulated_events(study)}, simulated: {about['simulated']}"
        if run.is_simulated(study)
        else f"From the files named in {study}.files.",
        "Test events, by sample": "; ".join(
            f"{sample}: {count:,}" for sample, count in tested.items()
        )
        + ".",
    }
    if sizes := sorted(read_card(path)["parameters"] for path in models):
        span = " to ".join(dict.fromkeys(f"{size:,}" for size in (sizes[0], sizes[-1])))
        facts["Models"] = f"{len(sizes)} trained, with {span} parameters."
    facts["The paper had"] = about["published_scale"]
    if run.is_simulated(study):
        facts["Cannot show"] = about["cannot_show"]
    return facts


def _rows(claims: list[dict[str, Any]]) -> list[dict[str, Cell]]:
    return [
        {key: claim[key] for key in ("claim", "where", "published", "measure") if claim[key]}
        | {
            "against": comparison["against"],
            "ours": comparison["own"],
            "the other": comparison["rival"],
            "tested": comparison["estimate"],
            "needs": claim["needs"],
            "interval": comparison["method"],
            "events": comparison["events"],
            "comparison": comparison["verdict"],
            "verdict": claim["verdict"],
        }
        for claim in claims
        for comparison in claim["comparisons"]
    ]


def summarise(
    run: Results, verdicts: Mapping[str, Path], models: Mapping[str, Mapping[str, Path]]
) -> list[dict[str, Any]]:
    """One entry for each study, for the page. Its tables go into the run's folder."""
    studies = []
    for study, path in verdicts.items():
        about, tables = read_json(path), Section(run.folder, study)
        facts = scale(study, run, about, list(models[study].values()))
        tables.table("scale", about["title"], [{"what": k, "scale": v} for k, v in facts.items()])
        files = {"scale": tables.blocks[-1]["file"]}
        for whose, (name, caption) in CAPTIONS.items():
            for comparison in (c for claim in about[whose] for c in claim["comparisons"]):
                if comparison["estimate"]:
                    comparison["estimate"] = Estimate(**comparison["estimate"])
            tables.table(name, caption, _rows(about[whose]))
            files[whose] = tables.blocks[-1]["file"]
        found = Counter(claim["verdict"] for claim in about["theirs"])
        tally = {verdict: found[verdict] for verdict in VERDICTS}
        studies.append(about | {"name": study, "facts": facts, "tally": tally, "files": files})
    return studies
