"""The film that the Film workspace edits."""
