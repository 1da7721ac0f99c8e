"""The `.playhead` format: its tables, and how a run is laid out in them."""
