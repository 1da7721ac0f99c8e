"""Choosing a scene."""
