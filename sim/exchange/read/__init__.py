"""From files to sources, which the simulators make runs of."""
