"""HERD. calolab.herd.plan says which jobs there are and what feeds them."""


# One seeded shard of Geant4 events.
use rule planned_job as herd_simulate with:
    output:
        "work/herd/simulate/{job}/events.root",
    log:
        "work/herd/simulate/{job}/log.txt",
    group:
        "herd_shard"


# One simulated or user file as part of an event table.
use rule planned_job as herd_convert with:
    output:
        "work/herd/convert/{job}/events.arrow",
    log:
        "work/herd/convert/{job}/log.txt",
    group:
        "herd_shard"


# A random part of a band, for a model that is to learn from fewer events.
use rule planned_job as herd_subset with:
    output:
        "work/herd/subset/{job}/events.arrow",
    log:
        "work/herd/subset/{job}/log.txt",


# Counts each band's events, and stops the run if one cannot be trained on.
use rule planned_job as herd_census with:
    output:
        "work/herd/census/{job}/counts.json",
    log:
        "work/herd/census/{job}/log.txt",


# The paper's 18 features for one part of an event table.
use rule planned_job as herd_features with:
    output:
        "work/herd/features/{job}/features.arrow",
    log:
        "work/herd/features/{job}/log.txt",
    group:
        "herd_shard"


# One trial of a search. A network resumes from a checkpoint in the same folder.
use rule planned_job as herd_trial with:
    output:
        "work/herd/trial/{job}/outcome.json",
    log:
        "work/herd/trial/{job}/log.txt",


# The search's journal after one more wave of trials.
use rule planned_job as herd_tell with:
    output:
        "work/herd/tell/{job}/journal.log",
    log:
        "work/herd/tell/{job}/log.txt",


# One model in one band or in all, with the search's best setting.
use rule planned_job as herd_train with:
    output:
        "work/herd/train/{job}/model.safetensors",
    log:
        "work/herd/train/{job}/log.txt",


# The cut on the shower's width on one sample.
use rule planned_job as herd_baseline with:
    output:
        "work/herd/baseline/{job}/predictions.parquet",
    log:
        "work/herd/baseline/{job}/log.txt",


# One model on one sample.
use rule planned_job as herd_predict with:
    output:
        "work/herd/predict/{job}/predictions.parquet",
    log:
        "work/herd/predict/{job}/log.txt",


# Metrics with intervals, from the stored predictions alone.
use rule planned_job as herd_evaluate with:
    output:
        "work/herd/evaluate/{job}/metrics.csv",
    log:
        "work/herd/evaluate/{job}/log.txt",


# Tables and figures of the events themselves.
use rule planned_job as herd_describe with:
    output:
        directory("work/herd/describe/{job}/section"),
    log:
        "work/herd/describe/{job}/log.txt",


# The same showers with and without the faster Geant4 settings.
use rule planned_job as herd_check_cuts with:
    output:
        directory("work/herd/check_cuts/{job}/section"),
    log:
        "work/herd/check_cuts/{job}/log.txt",


# Tables and figures of the models' results.
use rule planned_job as herd_present with:
    output:
        directory("work/herd/present/{job}/section"),
    log:
        "work/herd/present/{job}/log.txt",


localrules:
    herd_subset,
    herd_census,
    herd_tell,
    herd_baseline,
    herd_evaluate,
    herd_describe,
    herd_check_cuts,
    herd_present,
