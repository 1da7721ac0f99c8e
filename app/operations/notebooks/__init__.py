"""What notebooks and scripts reach through `sim/core/notebook.py`."""
