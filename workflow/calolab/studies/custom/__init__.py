"""Baselines, models and a report for a user's own calorimeter."""
