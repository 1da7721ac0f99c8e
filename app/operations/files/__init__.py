"""Looking into files of runs, and bringing runs in and out."""
