"""Each stage timed beside its peer. scripts/benchmark runs it."""
