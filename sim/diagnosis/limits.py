"""The limits of a diagnosis, apart from its code so that the command's help loads quickly."""

MAX_EPISODES = 10_000
