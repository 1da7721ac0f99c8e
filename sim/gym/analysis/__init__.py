"""What a failure is in a hosted environment, and which changes to its model are worth trying."""
