"""What the autoencoders and generators share."""
