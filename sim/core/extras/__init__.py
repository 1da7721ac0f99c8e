"""What agents report with their actions, beyond numbers to plot: words and predictions."""
