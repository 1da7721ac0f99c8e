"""The timeline: one time axis and one playhead, over stacked lanes."""
