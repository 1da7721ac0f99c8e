"""Watching and playing a scene."""
