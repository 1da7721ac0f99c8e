"""Which parts of a picture need drawing. It needs no GL."""
