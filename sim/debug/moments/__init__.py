"""One moment of a run: reading it, and changing it by name, as the mouse would."""
