"""calolab's workflow. docs/snakemake.md says how to use it, and docs/architecture.md how it works."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"


rule all:
    """The report, with its tables, figures and models, under results/NAME/."""
    input:
        [this_run.results / file for file in PAGE_FILES],
    default_target: True


rule events:
    """Simulated ROOT files, and the event tables made from them or from your own files."""
    input:
        stage("events"),


rule images:
    """Sparse particle images of anti-neutrons and jets, and a contact sheet of each."""
    input:
        stage("images"),


rule features:
    """Feature tables, for the studies that train trees."""
    input:
        stage("features"),


rule models:
    """Every trained model, after its search."""
    input:
        stage("models"),


rule metrics:
    """Each model's predictions for the test events, and the metrics with their intervals."""
    input:
        stage("metrics"),


include: "workflow/rules/job.smk"
include: "workflow/rules/events.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/report.smk"


onstart:
    controller.begin()


onsuccess:
    controller.finish()


onerror:
    controller.explain_failures(log)
