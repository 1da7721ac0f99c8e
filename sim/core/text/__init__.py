"""Text that any part reads or writes: counts in sentences, and JSON."""
