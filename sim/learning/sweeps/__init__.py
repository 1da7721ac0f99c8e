"""Sweeps: the same agents and seeds, at every value of some options."""
