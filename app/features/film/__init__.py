"""Pictures and videos from the window."""
