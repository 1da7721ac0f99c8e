"""What a film shows, with no pixels."""
