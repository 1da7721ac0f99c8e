"""Many runs in one world: as a field, or as ghosts on one layout."""
