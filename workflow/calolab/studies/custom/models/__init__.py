"""Its models, each in the file of its architecture's name."""
