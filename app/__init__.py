"""The window and the command line. Importing this loads no GL."""
