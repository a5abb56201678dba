"""Anti-neutrons in the BESIII calorimeter (ViC)."""
