"""A direction, such as the particle's."""
