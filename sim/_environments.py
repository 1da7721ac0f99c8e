"""The Gymnasium ids. Entry points are strings, so registering imports no simulator."""

import itertools

import gymnasium


def register_environments() -> None:
    for name, tier in (("B", "ball"), ("2B", "two_balls")):
        gymnasium.register(f"playhead/Phyre-{name}-v0", "playhead.sim.phyre.env:PhyreEnv", kwargs={"tier": tier})
    gymnasium.register(
        "playhead/Stacky-v0",
        "playhead.sim.stacky.env:StackyEnv",
        vector_entry_point="playhead.sim.stacky.vector_env:StackyVectorEnv",
    )
    robots = ("Point", "Car", "Racecar", "Doggo", "Ant")
    kinds = {"FadingEasy": "easy", "FadingHard": "hard", "Goal": "goal"}
    for robot, kind, level, suffix in itertools.product(robots, kinds, range(3), ("", "Vision")):
        gymnasium.register(
            f"playhead/{robot}{kind}{level}{suffix}-v0",
            "playhead.sim.fading.env:FadingEnv",
            kwargs={"robot": robot.lower(), "difficulty": kinds[kind], "level": level, "vision": bool(suffix)},
        )
