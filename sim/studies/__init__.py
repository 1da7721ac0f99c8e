"""Studies with people: the file that designs one, a participant's way through it, and the report."""
