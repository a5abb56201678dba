"""What the rules share: each job calls one Python function, named in job.json beside its output."""


wildcard_constraints:
    study=r"\w+",
    job=r"\w+-[0-9a-f]{12}",


rule planned_job:
    """A template for the other rules, which reads and writes nothing. {job} is LABEL-KEY."""
    log:
        "work/log.txt",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: this_run.job(wildcards).needs.cores
    # The longest first, so that no core is left to finish one alone.
    priority: lambda wildcards: round(10 * this_run.job(wildcards).needs.minutes)
    resources:
        **this_run.resources(),
    message:
        "{wildcards.study} {rule} {wildcards.job}"
    # Under plain `snakemake`, which watches this text, editing it would redo every finished job.
    shell:
        'PYTHONPATH="$CALOLAB_PATH" "$CALOLAB_PYTHON" -m calolab.pipeline.worker'
        ' {output:q} {resources.gpu} "$CALOLAB_PLACE"'
