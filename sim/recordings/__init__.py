"""Recordings: `.playhead` files, and the open ones with their unsaved changes."""
