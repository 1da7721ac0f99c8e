"""What a study's participant sees and does."""
