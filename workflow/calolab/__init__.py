"""Calorimeter machine-learning papers, reproduced from simulation to report."""
