"""Drawings to pixels, in OpenGL 3.3."""
