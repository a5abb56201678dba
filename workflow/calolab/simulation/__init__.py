"""What the studies share to simulate events."""
