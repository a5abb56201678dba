"""A number, such as the particle's energy."""
