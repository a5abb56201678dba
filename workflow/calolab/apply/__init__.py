"""Applying a trained model to a user's own events, in a file, in Python or through ONNX."""
