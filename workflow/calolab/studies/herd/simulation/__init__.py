"""Simulating its events."""
