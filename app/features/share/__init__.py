"""Sharing runs: as a replay in one HTML file, as a small recording, and in a notebook."""
