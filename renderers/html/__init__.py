"""A replay in one HTML file: stored drawings, and the viewer that shows them."""
