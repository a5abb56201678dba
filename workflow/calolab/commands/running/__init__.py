"""`calolab run`, and the Python side of the Snakefile."""
