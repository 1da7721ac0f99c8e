"""The window's panels. They work on the scene interface and know no simulator."""
