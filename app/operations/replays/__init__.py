"""HTML replays: one page that plays runs in a browser."""
