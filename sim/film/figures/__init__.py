"""Figures for print: stills at a true size, with lettered panels, a legend below them, and type of 7 to 9 points."""
