"""Films and figures of runs: a shot says what to show, a film draws it, and an export writes it."""
