"""The scene interface, runs, drawings and the registry. Nothing here knows a simulator."""
