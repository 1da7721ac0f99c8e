"""What the window asks about the policy of the run on show."""
