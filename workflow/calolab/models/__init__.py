"""The models that serve any targets: the hit network, trees, their blend, and a constant."""
