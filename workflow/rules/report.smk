"""From stored predictions to the report, and its copy under results/."""


# Metrics with intervals.
use rule planned_job as evaluate with:
    output:
        "work/{study}/evaluate/{job}/metrics.csv",
    log:
        "work/{study}/evaluate/{job}/log.txt",


# The verdicts on one study's claims.
use rule planned_job as claims with:
    output:
        "work/{study}/claims/{job}/claims.json",
    log:
        "work/{study}/claims/{job}/log.txt",


# Tables and figures of the events themselves.
use rule planned_job as describe with:
    output:
        directory("work/{study}/describe/{job}/section"),
    log:
        "work/{study}/describe/{job}/log.txt",


# Tables and figures of the models' results.
use rule planned_job as present with:
    output:
        directory("work/{study}/present/{job}/section"),
    log:
        "work/{study}/present/{job}/log.txt",


# The page, tables, figures, costs and provenance of every study in the run.
use rule planned_job as build with:
    output:
        directory("work/{study}/build/{job}/results"),
    log:
        "work/{study}/build/{job}/log.txt",


rule publish:
    input:
        lambda wildcards: settled(this_run.report),
    output:
        this_run.results / "report.html",
        this_run.results / "metrics.csv",
        this_run.results / "costs.csv",
        this_run.results / "provenance.json",
        stamp=this_run.published,
    log:
        this_run.published.with_name("log.txt"),
    params:
        folder=lambda wildcards, output: Path(output[0]).parent,
    message:
        "{rule} {params.folder}"
    shell:
        "{PYTHON:q} -m calolab.pipeline.publish {input:q} {params.folder:q} {output.stamp:q}"
        " > {log:q} 2>&1"


localrules:
    evaluate,
    claims,
    describe,
    present,
    build,
    publish,
