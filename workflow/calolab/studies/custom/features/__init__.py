"""Numbers that describe a shower in any calorimeter."""
