"""The study's sections of the report."""
