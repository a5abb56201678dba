"""The one planner: from a study's description to its jobs. It imports neither torch nor NumPy."""
