"""Its sections of the report."""
