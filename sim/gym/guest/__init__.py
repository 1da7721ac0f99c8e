"""The environment's side of the host: making it, stepping it, and taking it back to an earlier state.

It runs in the user's interpreter too, so it needs only Python 3.8, NumPy and the environment's own packages. Of
Playhead it imports only `policies/guest/` and `robots/probe.py`, which keep to the same rule.
"""
