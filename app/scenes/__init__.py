"""What each simulator adds to the window: mouse tools, editors and commands."""
