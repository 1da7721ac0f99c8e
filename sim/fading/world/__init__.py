"""The Fading tasks' rules and physics."""
