"""PHYRE's rules and physics."""
