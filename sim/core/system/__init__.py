"""The user's machine: its files and folders, its signals and its package installer."""
