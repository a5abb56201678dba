"""What the paper's networks share."""
