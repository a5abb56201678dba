"""The detector's cells."""
