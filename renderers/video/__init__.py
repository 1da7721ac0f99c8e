"""Pages to pixels, and pixels to video and picture files."""
