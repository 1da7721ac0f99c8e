"""Figures of results: sweeps, success curves and training curves."""
