"""Other people's attempts and scores."""
