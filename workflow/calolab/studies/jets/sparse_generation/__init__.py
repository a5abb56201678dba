"""The parts of `sparse_swd`."""
