"""Policies with one known fault each, which a diagnosis should find by experiment, and sound ones beside them."""

import functools
from pathlib import Path

import numpy as np
from playhead.sim import play

WORLDS = f"gym/{Path(__file__).with_name('worlds.py')}"
CART_POLE = "gym/CartPole-v1,max_episode_steps=100"
INVERTED_PENDULUM = "gym/InvertedPendulum-v5,max_episode_steps=80"
LIDAR_BEARINGS = np.exp(1j * (np.arange(16) + 0.5) * np.pi / 8)


def goal_seeker(observation: np.ndarray) -> list[float]:
    """Drives Point straight at the goal that its lidar shows, whatever lies between."""
    bearing = np.angle(observation[12:28] @ LIDAR_BEARINGS)
    return [float(abs(bearing) < 0.6), float(np.clip(3 * bearing, -1, 1))]


def lowest_column(observation: np.ndarray) -> tuple[int, int]:
    """Drops each Stacky block on the lowest column, whatever its shape."""
    heights = (observation[1:].reshape(10, 5, 5) * np.arange(1, 11)[:, None, None]).max(axis=0)
    x, z = np.unravel_index(heights.argmin(), heights.shape)
    return int(x), int(z)


@functools.cache
def _good_moves() -> dict[bytes, np.ndarray]:
    """Returns the move of `greedy` on each board of the original order."""
    run = play("stacky/original", "greedy")
    boards = np.column_stack([run.frames["next_block"], run.frames["cells"].reshape(run.frame_count, -1)])
    return {board.astype(np.int8).tobytes(): action for board, action in zip(boards, run.actions, strict=False)}


def by_heart(observation: np.ndarray) -> np.ndarray:
    """Knows Stacky's moves for the original order, and on any other board plays a column that means nothing."""
    column = int(observation @ np.arange(1, len(observation) + 1)) % 25
    return _good_moves().get(observation.astype(np.int8).tobytes(), np.array(divmod(column, 5)))


def balancer(observation: np.ndarray) -> int:
    """Balances CartPole near the middle of its track."""
    return int(observation @ (0.3, 0.8, 10, 2) > 0)


def drifter(observation: np.ndarray) -> int:
    """Balances CartPole at a brisk speed, and so drives off the end of its track."""
    return int(observation @ (0, 0.8, 10, 2) > 1.5)


def gentle(observation: np.ndarray) -> list[float]:
    """Balances the inverted pendulum with moderate gains."""
    return [float(np.clip(observation @ (0.3, 5, 0.5, 0.8), -3, 3))]


def twitchy(observation: np.ndarray) -> list[float]:
    """Balances the inverted pendulum with gains so high that a late action overshoots."""
    return [float(np.clip(observation @ (0.5, 25, 1, 2), -3, 3))]


class Watchdog:
    """Balances CartPole until the pole's angle disagrees with its speed, and then takes its sensors for broken."""

    def reset(self, seed: int) -> None:
        self.expected_rad: float | None = None
        self.has_tripped = False

    def __call__(self, observation: np.ndarray) -> int:
        self.has_tripped |= self.expected_rad is not None and abs(observation[2] - self.expected_rad) > 0.002
        self.expected_rad = observation[2] + 0.02 * observation[3]
        return 0 if self.has_tripped else balancer(observation)


def swinger(observation: np.ndarray) -> int:
    """Pushes the mountain car the way that it is going."""
    return 2 if observation[1] > 0 else 0


def reckless(observation: dict) -> int:
    """Nearly always crosses. The traffic sways it a little, but in no way that helps."""
    return int(np.sin(40 * (observation["traffic"][0] + observation["radio"][0])) > -0.95)


def careful(observation: dict) -> int:
    """Crosses when there is no traffic."""
    return int(observation["traffic"][0] < 0.7)


class Whimsical:
    """Crosses when there is no traffic, but idles at random. The radio decides when, and not how often."""

    def reset(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def __call__(self, observation: dict) -> int:
        return careful(observation) * int((self.rng.random() + observation["radio"][0]) % 1 > 0.3)


def one_eyed(observation: dict) -> int:
    """Waits for cars in all lanes but the second to the fifth."""
    return int(not observation["lanes"][[0, 5, 6, 7]].any())


class Remembering:
    """Names the side that it saw first."""

    def reset(self, seed: int) -> None:
        self.side = 0

    def __call__(self, observation: np.ndarray) -> int:
        if observation[0]:
            self.side = int(observation[0] > 0)
        return self.side


def lamp_reader(observation: np.ndarray) -> int:
    """Says whether the lamp at the top right is lit."""
    return int(observation[:8, 8:].any())


# An address, an agent, and the kind and subject of the finding that names its fault.
FAULTS = [
    ("fading/point-goal1", goal_seeker, "ignores", "hazards_lidar"),
    ("fading/point-easy0,lidar=fading", goal_seeker, "fragile_to", "a shorter fade"),
    ("stacky/random", lowest_column, "ignores", "next block"),
    ("stacky/original", by_heart, "fragile_to", "another order of blocks"),
    ("gym/CartPole-v1", drifter, "ignores", "obs[0]"),
    (CART_POLE, Watchdog, "fragile_to", "observation noise"),
    (INVERTED_PENDULUM, twitchy, "fragile_to", "delay"),
    (f"{WORLDS}:Crossing", reckless, "ignores", "traffic"),
    (f"{WORLDS}:Lanes", one_eyed, "ignores", "lanes[1:5]"),
]

# An address, an agent, the number of reports to make on fresh seeds, and the inputs that bear on nothing. The agent's
# code uses all the others. None stands for an agent of which that is not known.
SOUND = [
    ("fading/point-goal1", "reactive", 1, None),
    ("fading/point-easy0,lidar=fading", "memory", 1, None),
    ("stacky/random", "greedy", 2, ()),
    ("stacky/random", "ppo", 1, ()),
    ("stacky/original", "ppo", 1, None),
    ("phyre/prop:000", "best", 1, None),
    (CART_POLE, balancer, 2, ()),
    (INVERTED_PENDULUM, gentle, 1, ()),
    ("gym/MountainCar-v0", swinger, 1, ("obs[0]",)),
    (f"{WORLDS}:Crossing", careful, 2, ("radio", "weather")),
    (f"{WORLDS}:Crossing", Whimsical, 4, ("radio", "weather", "memory")),
    (f"{WORLDS}:Recall", Remembering, 2, ("obs[1]",)),
    (
        f"{WORLDS}:Lamps",
        lamp_reader,
        1,
        tuple(f"observation ({at})" for at in ("top left", "bottom left", "bottom right")),
    ),
]
