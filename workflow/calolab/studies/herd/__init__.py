"""Electrons against protons in the HERD calorimeter."""
