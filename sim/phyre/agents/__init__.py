"""PHYRE's agents."""

LEARNERS = ("mem", "mem-o", "dqn", "dqn-o", "bandit", "ppo", "a2c")
