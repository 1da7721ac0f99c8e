"""What the numbered actions of Gymnasium's own environments mean, for the sentences of an answer."""

from ..facts import Facts

_CHOICES = {
    "classic_control.cartpole:CartPoleEnv": ("push left", "push right"),
    "classic_control.mountain_car:MountainCarEnv": ("push left", "coast", "push right"),
    "classic_control.acrobot:AcrobotEnv": ("torque -1", "no torque", "torque 1"),
    "box2d.lunar_lander:LunarLander": ("no engine", "left engine", "main engine", "right engine"),
    "toy_text.frozen_lake:FrozenLakeEnv": ("left", "down", "right", "up"),
    "toy_text.cliffwalking:CliffWalkingEnv": ("up", "right", "down", "left"),
    "toy_text.taxi:TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
    "toy_text.blackjack:BlackjackEnv": ("stick", "hit"),
}


def choice_names(facts: Facts, target: str) -> tuple[str, ...]:
    """Names each action of a Discrete space, or none if the environment is unknown or the user's module made it."""
    if ":" in target or not facts.classes:  # A wrapper may have renumbered the actions.
        return ()
    return _CHOICES.get(facts.classes[0].removeprefix("gymnasium.envs."), ())
