"""Your own agent: a function, and a class with memory that reports extras to plot.

python examples/01_callable_agent.py
playhead stacky/random --agent examples/01_callable_agent.py:lowest_column
playhead fading/point-easy0,lidar=fading --agent examples/01_callable_agent.py:GoalSeeker
"""

import numpy as np
from playhead.sim import play

GOAL_LIDAR = slice(12, 28)  # Point's 16 sectors, anticlockwise from straight ahead. The inspector names every value.


def lowest_column(observation: np.ndarray) -> tuple[tuple[int, int], dict]:
    """Drops each Stacky block on the lowest column. An extra named "probabilities" is drawn on the board."""
    cells = observation[1:].reshape(10, 5, 5)
    heights = (cells * np.arange(1, 11)[:, None, None]).max(axis=0)
    x, z = np.unravel_index(heights.argmin(), heights.shape)
    weights = np.exp(-heights)
    return (int(x), int(z)), {"probabilities": weights / weights.sum(), "highest": heights.max()}


class GoalSeeker:
    """Drives Point to the goal, and keeps the last bearing that it saw once the goal has faded."""

    def reset(self, seed: int) -> None:
        """Called before each episode. After a branch it is called too, and the past observations are replayed."""
        self.bearing_rad = 0.0
        self.steps_unseen = 0

    def snapshot(self) -> tuple[float, int]:
        """Optional, with `restore`. They spare `playhead whatif` that replay, for each of its many forks."""
        return self.bearing_rad, self.steps_unseen

    def restore(self, snapshot: tuple[float, int]) -> None:
        self.bearing_rad, self.steps_unseen = snapshot

    def __call__(self, observation: np.ndarray) -> tuple[list[float], dict]:
        lidar = observation[GOAL_LIDAR]
        if lidar.any():
            angles_rad = (np.arange(16) + 0.5) * 2 * np.pi / 16
            self.bearing_rad, self.steps_unseen = float(np.angle(lidar @ np.exp(1j * angles_rad))), 0
        else:
            self.bearing_rad, self.steps_unseen = 0.9 * self.bearing_rad, self.steps_unseen + 1
        thrust = 1.0 if abs(self.bearing_rad) < 0.6 else 0.0
        turn = float(np.clip(3 * self.bearing_rad, -1, 1))
        return [thrust, turn], {"bearing (rad)": self.bearing_rad, "steps unseen": self.steps_unseen}


if __name__ == "__main__":
    for address, agent in (("stacky/random", lowest_column), ("fading/point-easy0,lidar=fading", GoalSeeker)):
        run = play(address, agent, seed=1)
        baseline = play(address, "random", seed=1)
        print(f"{run.agent} on {address}: return {run.total_reward:.1f}, against {baseline.total_reward:.1f} at random")
        print(f"  extras: {', '.join(run.extras[0])}")
