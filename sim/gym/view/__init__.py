"""What a hosted environment looks like."""
