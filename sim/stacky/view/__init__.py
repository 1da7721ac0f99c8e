"""What a game looks like."""
