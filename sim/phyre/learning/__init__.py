"""Training and scoring PHYRE's agents on its four setups."""
