"""The event table, and the readers that fill it."""
