"""Telling paths and secrets from other text, so that they can be kept out of what leaves the machine."""
