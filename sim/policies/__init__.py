"""Policies: the contract that they meet, loading them, and letting them play."""
