"""What happened in an attempt, and what would have solved the task."""
