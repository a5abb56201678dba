"""Comparing a run with the tracked reference, and shipping its models."""
