"""Other libraries' checkpoints, played with NumPy alone. Nothing in their files is ever run."""
