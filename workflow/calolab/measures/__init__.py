"""Intervals and tests, and metrics.csv."""
