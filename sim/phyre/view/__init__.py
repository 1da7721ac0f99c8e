"""What an attempt looks like."""
