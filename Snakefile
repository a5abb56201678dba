"""calolab's workflow. docs/architecture.md says how rules and planned jobs fit together."""

from snakemake.utils import min_version

from calolab.commands.workflow import start

min_version("9.27")

this_run = start(config)
if workflow.is_main_process:
    this_run.take_control(workflow.output_settings.dryrun)


rule all:
    input:
        this_run.results / "report.html",
        this_run.results / "metrics.csv",
        this_run.results / "costs.csv",
        this_run.results / "provenance.json",
        this_run.published,


include: "workflow/rules/common.smk"
include: "workflow/rules/events.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/report.smk"


onstart:
    this_run.begin()


onsuccess:
    this_run.finish()


onerror:
    this_run.explain_failures()
