"""Stacky-Block, after Mitchell Foo's Unity environment: drop boxes on a grid and fill it below a ceiling."""
