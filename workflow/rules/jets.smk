"""Quark and gluon jets. calolab.jets.plan says which jobs there are and what feeds them."""


# One seeded shard of Pythia jets, through the detector response.
use rule planned_job as jets_simulate with:
    output:
        "work/jets/simulate/{job}/events.root",
    log:
        "work/jets/simulate/{job}/log.txt",
    group:
        "jets_shard"


# One simulated or user file, or the MNIST digits, as part of an event table.
use rule planned_job as jets_convert with:
    output:
        "work/jets/convert/{job}/events.arrow",
    log:
        "work/jets/convert/{job}/log.txt",
    group:
        "jets_shard"


# The part of the training jets that a network with `train_events` sees.
use rule planned_job as jets_select with:
    output:
        "work/jets/select/{job}/events.arrow",
    log:
        "work/jets/select/{job}/log.txt",


# One trial of a search. It resumes from a checkpoint.
use rule planned_job as jets_trial with:
    output:
        "work/jets/trial/{job}/outcome.json",
    log:
        "work/jets/trial/{job}/log.txt",


# The search's journal after one more wave of trials.
use rule planned_job as jets_tell with:
    output:
        "work/jets/tell/{job}/journal.log",
    log:
        "work/jets/tell/{job}/log.txt",


# One network, or the generator for a trained autoencoder or cascade. It resumes from a checkpoint.
use rule planned_job as jets_train with:
    output:
        "work/jets/train/{job}/model.safetensors",
    log:
        "work/jets/train/{job}/log.txt",


# One observable as a tagger, on one sample.
use rule planned_job as jets_baseline with:
    output:
        "work/jets/baseline/{job}/predictions.parquet",
    log:
        "work/jets/baseline/{job}/log.txt",


# One tagging network on one sample.
use rule planned_job as jets_predict with:
    output:
        "work/jets/predict/{job}/predictions.parquet",
    log:
        "work/jets/predict/{job}/log.txt",


# One autoencoder on the test split.
use rule planned_job as jets_reconstruct with:
    output:
        directory("work/jets/reconstruct/{job}/results"),
    log:
        "work/jets/reconstruct/{job}/log.txt",


# Jets sampled from one generator.
use rule planned_job as jets_generate with:
    output:
        "work/jets/generate/{job}/events.arrow",
    log:
        "work/jets/generate/{job}/log.txt",


# Generated jets, or for the floor training jets, against the test jets.
use rule planned_job as jets_judge with:
    output:
        "work/jets/judge/{job}/predictions.parquet",
    log:
        "work/jets/judge/{job}/log.txt",


# Metrics with intervals, from the stored predictions alone.
use rule planned_job as jets_evaluate with:
    output:
        "work/jets/evaluate/{job}/metrics.csv",
    log:
        "work/jets/evaluate/{job}/log.txt",


# Tables and figures of the jets themselves.
use rule planned_job as jets_describe with:
    output:
        directory("work/jets/describe/{job}/section"),
    log:
        "work/jets/describe/{job}/log.txt",


# Tables and figures of the models' results.
use rule planned_job as jets_present with:
    output:
        directory("work/jets/present/{job}/section"),
    log:
        "work/jets/present/{job}/log.txt",


localrules:
    jets_select,
    jets_tell,
    jets_baseline,
    jets_evaluate,
    jets_describe,
    jets_present,
