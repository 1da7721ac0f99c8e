"""The source of a user's environment that ends once five ones are played, and says no more unless it `tells`."""

COUNTING = """
import gymnasium, numpy as np
class Count(gymnasium.Env):
    action_space, observation_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Box(0, 99, (1,))
    def __init__(self, tells=False):
        self.tells = tells
    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.zeros(1, np.float32), {}
    def step(self, action):
        self.count += int(action)
        info = {"is_success": self.count == 5} if self.tells else {}
        return np.float32([self.count]), 0.0, self.count == 5, False, info
gymnasium.register("Count-v0", Count, max_episode_steps=9)
"""
