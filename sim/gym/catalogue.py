"""The environments of Gymnasium's own that the library lists. Any other plays by its address all the same."""

import gymnasium

from ..core.simulator import SceneEntry
from .facts import SIMULATOR_NAME

COLLECTION = "Gymnasium"

_GOALS_BY_FAMILY = {
    "MuJoCo": {
        "Hopper-v5": "Hop forwards on one leg, without falling.",
        "Walker2d-v5": "Walk forwards on two legs, without falling.",
        "HalfCheetah-v5": "Run forwards as fast as you can.",
        "Ant-v5": "Walk forwards on four legs, without flipping over.",
        "Humanoid-v5": "Walk forwards, without falling.",
        "HumanoidStandup-v5": "Stand up from the floor.",
        "Swimmer-v5": "Swim forwards by bending two joints.",
        "Reacher-v5": "Bring the fingertip to the target.",
        "Pusher-v5": "Push the cylinder onto the goal.",
        "InvertedPendulum-v5": "Keep the pole upright.",
        "InvertedDoublePendulum-v5": "Keep both poles upright.",
    },
    "Classic control": {
        "CartPole-v1": "Keep the pole upright, by pushing the cart left or right.",
        "Pendulum-v1": "Swing the pendulum up, and hold it there.",
        "Acrobot-v1": "Swing the tip above the line.",
        "MountainCar-v0": "Rock the car until it reaches the flag.",
        "MountainCarContinuous-v0": "Rock the car until it reaches the flag, with little effort.",
    },
    "Toy text": {
        "FrozenLake-v1": "Cross the slippery ice to the present, past the holes.",
        "CliffWalking-v1": "Walk to the goal, without stepping off the cliff.",
        "Blackjack-v1": "Get nearer to 21 than the dealer, without going over.",
    },
}


def gymnasiums_entries() -> list[SceneEntry]:
    """Those that the installed Gymnasium has."""
    return [
        SceneEntry(f"{SIMULATOR_NAME}/{env_id}", env_id, goal, COLLECTION, family, tags=(family,))
        for family, goals in _GOALS_BY_FAMILY.items()
        for env_id, goal in goals.items()
        if env_id in gymnasium.registry
    ]


def goal_of(env_id: str) -> str:
    """What the player of a listed environment is to do, or "" for any other."""
    return next((goals[env_id] for goals in _GOALS_BY_FAMILY.values() if env_id in goals), "")
