"""From simulation or users' files to event tables and feature tables."""


# Geant4's data. On the submit host, as compute nodes are often offline.
use rule planned_job as fetch with:
    output:
        "work/{study}/fetch/{job}/datasets.json",
    log:
        "work/{study}/fetch/{job}/log.txt",


# One seeded shard of events.
use rule planned_job as simulate with:
    output:
        "work/{study}/simulate/{job}/events.root",
    log:
        "work/{study}/simulate/{job}/log.txt",
    group:
        "shard"


# One simulated or user file as part of an event table.
use rule planned_job as convert with:
    output:
        "work/{study}/convert/{job}/events.arrow",
    log:
        "work/{study}/convert/{job}/log.txt",
    group:
        "shard"


# The study's features for one part of an event table.
use rule planned_job as features with:
    output:
        "work/{study}/features/{job}/features.arrow",
    log:
        "work/{study}/features/{job}/log.txt",
    group:
        "shard"


# A random part of a sample, for a model that is to learn from fewer events.
use rule planned_job as subset with:
    output:
        "work/{study}/subset/{job}/events.arrow",
    log:
        "work/{study}/subset/{job}/log.txt",


# Stops the run if a training sample lacks a class or a split.
use rule planned_job as count with:
    output:
        "work/{study}/count/{job}/counts.json",
    log:
        "work/{study}/count/{job}/log.txt",


# Stops the run if users' files share events.
use rule planned_job as overlap with:
    output:
        "work/{study}/overlap/{job}/counts.json",
    log:
        "work/{study}/overlap/{job}/log.txt",


localrules:
    fetch,
    subset,
    count,
