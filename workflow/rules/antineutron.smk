"""Anti-neutrons in BESIII. calolab.antineutron.plan says which jobs there are and what feeds them."""


# One seeded shard of Geant4 events.
use rule planned_job as antineutron_simulate with:
    output:
        "work/antineutron/simulate/{job}/events.root",
    log:
        "work/antineutron/simulate/{job}/log.txt",
    group:
        "antineutron_shard"


# One simulated or user file as part of an event table.
use rule planned_job as antineutron_convert with:
    output:
        "work/antineutron/convert/{job}/events.arrow",
    log:
        "work/antineutron/convert/{job}/log.txt",
    group:
        "antineutron_shard"


# A backbone's ImageNet weights. On the submit host, as compute nodes are often offline.
use rule planned_job as antineutron_weights with:
    output:
        "work/antineutron/weights/{job}/weights.safetensors",
    log:
        "work/antineutron/weights/{job}/log.txt",


# One trial of a search, or of a scan of the learning rate.
use rule planned_job as antineutron_trial with:
    output:
        "work/antineutron/trial/{job}/outcome.json",
    log:
        "work/antineutron/trial/{job}/log.txt",


# The search's journal after one more wave of trials.
use rule planned_job as antineutron_tell with:
    output:
        "work/antineutron/tell/{job}/journal.log",
    log:
        "work/antineutron/tell/{job}/log.txt",


# One network. It resumes from a checkpoint in the same folder.
use rule planned_job as antineutron_train with:
    output:
        "work/antineutron/train/{job}/model.safetensors",
    log:
        "work/antineutron/train/{job}/log.txt",


# One baseline on one sample.
use rule planned_job as antineutron_baseline with:
    output:
        "work/antineutron/baseline/{job}/predictions.parquet",
    log:
        "work/antineutron/baseline/{job}/log.txt",


# One network on one sample.
use rule planned_job as antineutron_predict with:
    output:
        "work/antineutron/predict/{job}/predictions.parquet",
    log:
        "work/antineutron/predict/{job}/log.txt",


# Grad-CAM maps of a few test events.
use rule planned_job as antineutron_gradcam with:
    output:
        "work/antineutron/gradcam/{job}/maps.npz",
    log:
        "work/antineutron/gradcam/{job}/log.txt",


# Metrics with intervals, from the stored predictions alone.
use rule planned_job as antineutron_evaluate with:
    output:
        "work/antineutron/evaluate/{job}/metrics.csv",
    log:
        "work/antineutron/evaluate/{job}/log.txt",


# Tables and figures of the events themselves.
use rule planned_job as antineutron_describe with:
    output:
        directory("work/antineutron/describe/{job}/section"),
    log:
        "work/antineutron/describe/{job}/log.txt",


# Tables and figures of the models' results.
use rule planned_job as antineutron_present with:
    output:
        directory("work/antineutron/present/{job}/section"),
    log:
        "work/antineutron/present/{job}/log.txt",


localrules:
    antineutron_weights,
    antineutron_tell,
    antineutron_baseline,
    antineutron_evaluate,
    antineutron_describe,
    antineutron_present,
