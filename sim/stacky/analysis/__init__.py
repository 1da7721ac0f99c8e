"""What happened in a game, and why."""
