"""What the timelines show."""
