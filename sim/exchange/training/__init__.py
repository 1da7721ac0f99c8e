"""What training libraries leave in a folder: scalar curves, checkpoints and a config."""
