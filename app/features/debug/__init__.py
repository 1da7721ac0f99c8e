"""Looking into runs."""
