"""Searching, training and applying the models."""


# A backbone's ImageNet weights. On the submit host, as compute nodes are often offline.
use rule planned_job as weights with:
    output:
        "work/{study}/weights/{job}/weights.safetensors",
    log:
        "work/{study}/weights/{job}/log.txt",


# One trial of a search. A network resumes from a checkpoint in the same folder.
use rule planned_job as trial with:
    output:
        "work/{study}/trial/{job}/outcome.json",
    log:
        "work/{study}/trial/{job}/log.txt",


# The search's journal after one more wave of trials.
use rule planned_job as tell with:
    output:
        "work/{study}/tell/{job}/journal.log",
    log:
        "work/{study}/tell/{job}/log.txt",


# One model, or one stage of a generator, with the search's best setting.
use rule planned_job as train with:
    output:
        "work/{study}/train/{job}/model.safetensors",
    log:
        "work/{study}/train/{job}/log.txt",


# One baseline on one sample.
use rule planned_job as baseline with:
    output:
        "work/{study}/baseline/{job}/predictions.parquet",
    log:
        "work/{study}/baseline/{job}/log.txt",


# One model on one sample.
use rule planned_job as predict with:
    output:
        "work/{study}/predict/{job}/predictions.parquet",
    log:
        "work/{study}/predict/{job}/log.txt",


# Grad-CAM maps of a few test events.
use rule planned_job as gradcam with:
    output:
        "work/{study}/gradcam/{job}/maps.npz",
    log:
        "work/{study}/gradcam/{job}/log.txt",


# One autoencoder on the test split.
use rule planned_job as reconstruct with:
    output:
        directory("work/{study}/reconstruct/{job}/results"),
    log:
        "work/{study}/reconstruct/{job}/log.txt",


# Events sampled from one generator.
use rule planned_job as generate with:
    output:
        "work/{study}/generate/{job}/events.arrow",
    log:
        "work/{study}/generate/{job}/log.txt",


# Generated events, or for the floor training events, against the test events.
use rule planned_job as judge with:
    output:
        "work/{study}/judge/{job}/predictions.parquet",
    log:
        "work/{study}/judge/{job}/log.txt",


localrules:
    weights,
    tell,
    baseline,
