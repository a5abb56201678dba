"""The shape that every job's rule takes, and the download that the studies share."""

import sys

# Jobs run under the controller's own interpreter, never one found on PATH.
PYTHON = sys.executable
PLACE = "local" if workflow.is_main_process else "cluster"


def settled(path):
    """The key in {job} decides what is redone, not time stamps.

    But `ancient` would also keep a job that the user forces from passing its new output on.
    """
    return path if workflow.dag_settings.forcerun else ancient(path)


wildcard_constraints:
    job=r"\w+-[0-9a-f]{12}",


rule planned_job:
    """A template for `use rule`."""
    input:
        lambda wildcards: [settled(job.output) for job in this_run.job(wildcards).after],
    threads: lambda wildcards: this_run.job(wildcards).needs.cores
    resources:
        **this_run.resources(),
    message:
        "{rule} {wildcards.job}"
    # Under plain `snakemake`, which watches this text, editing it would redo every finished job.
    shell:
        "{PYTHON:q} -m calolab.pipeline.worker {output:q} {resources.gpu} {PLACE}"


use rule planned_job as geant4_fetch with:
    output:
        "work/geant4/fetch/{job}/datasets.json",
    log:
        "work/geant4/fetch/{job}/log.txt",


use rule planned_job as files_overlap with:
    output:
        "work/files/overlap/{job}/counts.json",
    log:
        "work/files/overlap/{job}/log.txt",


localrules:
    geant4_fetch,
