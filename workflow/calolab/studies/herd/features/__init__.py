"""What is computed from a shower: the paper's features, and our richer ones."""
