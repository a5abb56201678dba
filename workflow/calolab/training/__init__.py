"""The training loop and the model file."""
