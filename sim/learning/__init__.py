"""Training and evaluation, for any simulator."""
