"""The shape that every job's rule takes. The planner says which jobs there are and what feeds them."""

import sys

# Jobs run under the controller's own interpreter, never one found on PATH.
PYTHON = sys.executable
PLACE = "local" if workflow.is_main_process else "cluster"


def settled(job):
    """The key in {job} decides what is redone, not time stamps.

    But `ancient` would also keep a job that the user forces from passing its new output on.
    """
    forced = this_run.forced_by(frozenset(workflow.dag_settings.forcerun))
    return job.output if job in forced else ancient(job.output)


wildcard_constraints:
    study=r"\w+",
    job=r"\w+-[0-9a-f]{12}",


rule planned_job:
    """A template for `use rule`."""
    input:
        lambda wildcards: [settled(job) for job in this_run.job(wildcards).after],
    threads: lambda wildcards: this_run.job(wildcards).needs.cores
    resources:
        **this_run.resources(),
    message:
        "{wildcards.study} {rule} {wildcards.job}"
    # Under plain `snakemake`, which watches this text, editing it would redo every finished job.
    shell:
        "{PYTHON:q} -m calolab.pipeline.worker {output:q} {resources.gpu} {PLACE}"
