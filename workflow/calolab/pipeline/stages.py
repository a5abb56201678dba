"""A run by step: how many jobs each has, which steps feed it, and the logic of its code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from calolab.pipeline.fingerprints import Fingerprints, digest
from calolab.pipeline.plan import MEMORY, Job

Stages = dict[str, dict[str, Any]]


def _logic(modules: Iterable[str], fingerprints: Fingerprints) -> str:
    """Without the libraries' versions, which may differ between two machines with one checkout."""
    code = fingerprints.code(modules)
    return digest({name: code[name] for name in code if name.startswith("calolab.")})[:16]


def stages_of(jobs: Iterable[Job], fingerprints: Fingerprints) -> Stages:
    by_step = defaultdict(list)
    for job in jobs:
        by_step[job.step].append(job)
    stages = {}
    for step, members in by_step.items():
        modules = sorted({module for job in members for module in job.order["modules"]})
        stages[step] = {
            "jobs": len(members),
            "after": sorted({earlier.step for job in members for earlier in job.after} - {step}),
            "modules": modules,
            "logic": _logic(modules, fingerprints),
        }
    return stages


def changed_since(stages: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The steps whose logic in this calolab is not the one that ran."""
    fingerprints = Fingerprints(MEMORY)
    return [
        step
        for step, stage in stages.items()
        if _logic(stage["modules"], fingerprints) != stage["logic"]
    ]
