"""What is done to runs before they leave the machine."""
