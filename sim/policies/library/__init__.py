"""`model.zip,python=PATH`: any Stable-Baselines3 policy, played by the library itself in a guest."""
