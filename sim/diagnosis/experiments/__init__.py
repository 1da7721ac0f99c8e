"""Controlled experiments on a policy: one thing is changed, and whole episodes are compared seed by seed."""
