"""What only PHYRE has: its official tasks, and maps of where a ball solves."""
