"""Other people's games in, and models out."""
