"""Parts of the report that any study can have."""
