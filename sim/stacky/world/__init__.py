"""Stacky-Block's rules."""
