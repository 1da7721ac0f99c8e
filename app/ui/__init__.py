"""Building blocks of the interface: input, theme, widgets, dialogs."""
