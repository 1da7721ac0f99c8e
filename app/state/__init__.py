"""What the window knows and remembers. None of it needs a window."""
