"""The report, and its copy under results/."""


# The verdicts on one study's claims, from its stored predictions.
use rule planned_job as report_claims with:
    output:
        "work/report/claims/{job}/claims.json",
    log:
        "work/report/claims/{job}/log.txt",


# The page, tables, figures, costs and provenance of every study in the run.
use rule planned_job as report_build with:
    output:
        directory("work/report/build/{job}/results"),
    log:
        "work/report/build/{job}/log.txt",


rule report_publish:
    input:
        lambda wildcards: settled(this_run.report.output),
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
    report_claims,
    report_build,
    report_publish,
