"""Charts of results: scores and training curves, with the seeds of one method as a mean and an interval."""
