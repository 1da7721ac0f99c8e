"""Other people's episodes."""
