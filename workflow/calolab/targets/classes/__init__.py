"""One of several classes, such as the particle's species."""
